//! The native part of `ep-sdk/testing`. Its calls block, since each is one short local operation.

use napi::bindgen_prelude::Result;
use napi_derive::napi;

use crate::thrown;

#[napi]
pub struct TestGate(ep_facade::TestGate);

#[napi]
impl TestGate {
    #[napi(constructor)]
    pub fn new(settings: String) -> Result<Self> {
        ep_facade::TestGate::open(&settings).map(Self).map_err(thrown)
    }

    #[napi]
    pub fn call(&self, command: String) -> Result<String> {
        self.0.call(&command).map_err(thrown)
    }

    #[napi]
    pub fn close(&self) {
        self.0.close();
    }
}
