//! Writes the Kotlin and the Swift from the built library.

use uniffi_bindgen::bindings::{GenerateOptions, TargetLanguage, generate};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [library, config, out] = arguments.as_slice() else {
        return Err("usage: uniffi-bindgen LIBRARY CONFIG FOLDER".into());
    };
    for (language, name) in [(TargetLanguage::Kotlin, "kotlin"), (TargetLanguage::Swift, "swift")] {
        generate(GenerateOptions {
            languages: vec![language],
            source: library.into(),
            config_override: Some(config.into()),
            out_dir: format!("{out}/{name}").into(),
            ..GenerateOptions::default()
        })?;
    }
    Ok(())
}
