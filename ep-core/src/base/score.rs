//! A trust score.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::InputError;

/// A number from 0 to 1.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "f64")]
pub struct Score(f64);

impl Score {
    /// The number.
    pub fn get(self) -> f64 {
        self.0
    }

    /// The score in basis points (0 to 10,000), as signed records hold it.
    pub fn basis_points(self) -> u16 {
        (self.0 * 1e4).round() as u16
    }

    pub(crate) fn clamped(score: f64) -> Self {
        Self(score.clamp(0.0, 1.0))
    }
}

impl TryFrom<f64> for Score {
    type Error = InputError;

    fn try_from(score: f64) -> Result<Self, InputError> {
        if !(0.0..=1.0).contains(&score) {
            return Err(InputError::new("a score is from 0 to 1"));
        }
        Ok(Self(score))
    }
}

impl FromStr for Score {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        text.parse().unwrap_or(f64::NAN).try_into()
    }
}
