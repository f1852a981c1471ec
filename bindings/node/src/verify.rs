//! Offline verification, for `lib/verify.ts`.

use ep_facade::{Verification, VerifyOptions, read};
use napi::bindgen_prelude::{AsyncTask, Either, Either3, Env, Result, Task, Uint8Array};
use napi_derive::napi;

use crate::thrown;

#[napi(object, object_to_js = false)]
pub struct Settings {
    pub pins: Option<String>,
    pub key: Option<String>,
    pub at: Option<String>,
    pub expect: Option<String>,
    pub guests: bool,
}

impl Settings {
    fn options(&self) -> VerifyOptions<'_> {
        let [pins, key, at, expect] =
            [&self.pins, &self.key, &self.at, &self.expect].map(Option::as_deref);
        VerifyOptions { pins, key, at, expect, guests: self.guests }
    }
}

/// A document that could not be encoded.
#[napi(object, object_to_js = false)]
pub struct Unreadable {
    pub problem: String,
}

/// The results of one call. They share an object, because making one for each is slow.
#[napi]
pub struct Results(Vec<Verification>);

#[napi]
impl Results {
    #[napi(getter)]
    pub fn valid(&self) -> Vec<bool> {
        self.0.iter().map(Verification::valid).collect()
    }

    #[napi]
    pub fn to_json(&self, index: u32) -> Result<String> {
        self.get(index)?.to_json().map_err(thrown)
    }

    #[napi]
    pub fn why_not(
        &self,
        index: u32,
        name: String,
        args: String,
        demands: String,
    ) -> Result<Option<String>> {
        let result = self.get(index)?;
        read(&demands).and_then(|demands| result.why_not(&name, &args, demands)).map_err(thrown)
    }

    fn get(&self, index: u32) -> Result<&Verification> {
        self.0
            .get(index as usize)
            .ok_or_else(|| napi::Error::from_reason("there is no such result"))
    }
}

#[napi]
pub fn verify(evidence: Either<String, Uint8Array>, settings: Settings) -> Result<Results> {
    let bytes = match &evidence {
        Either::A(text) => text.as_bytes(),
        Either::B(bytes) => bytes,
    };
    Ok(Results(vec![Verification::new(bytes, &settings.options()).map_err(thrown)?]))
}

/// Runs on libuv's pool, since it is brief and never waits.
#[napi]
pub fn verify_batch(
    documents: Vec<Either3<String, Uint8Array, Unreadable>>,
    settings: Settings,
) -> AsyncTask<Batch> {
    // Bytes are copied, because the program could change them while another thread reads them.
    let documents = documents.into_iter().map(|document| match document {
        Either3::A(text) => Ok(text.into_bytes()),
        Either3::B(bytes) => Ok(bytes.to_vec()),
        Either3::C(Unreadable { problem }) => Err(problem),
    });
    AsyncTask::new(Batch { documents: documents.collect(), settings })
}

pub struct Batch {
    documents: Vec<std::result::Result<Vec<u8>, String>>,
    settings: Settings,
}

impl Task for Batch {
    type Output = Vec<Verification>;
    type JsValue = Results;

    fn compute(&mut self) -> Result<Self::Output> {
        Verification::many(&self.documents, &self.settings.options()).map_err(thrown)
    }

    fn resolve(&mut self, _: Env, results: Self::Output) -> Result<Results> {
        Ok(Results(results))
    }
}
