//! Lets the addon leave Node's own symbols for Node to supply.

fn main() {
    napi_build::setup();
}
