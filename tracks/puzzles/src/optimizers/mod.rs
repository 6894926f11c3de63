//! The six prompt optimizers, after their implementations in DSPy 3.5 and with the paper's defaults.
//!
//! Each sees only [`Examples`] and a [`ModelCaller`], and scores a position 1 or 0.

mod algorithm;
mod bootstrap_few_shot;
mod bootstrap_random_search;
mod copro;
mod gepa;
mod meta;
mod mipro_v2;
mod simba;
#[cfg(test)]
mod tests;
mod tpe;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::algorithm::{
    Algorithm, Answer, CallEstimate, Examples, ModelCaller, Question, Study,
};
use crate::Error;

/// An optimizer with its settings. It is read from an object that has its `method` and any setting
/// that is not to have its default.
#[derive(
    Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames,
)]
#[serde(tag = "method", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Optimizer {
    BootstrapFewShot(bootstrap_few_shot::Settings),
    BootstrapRandomSearch(bootstrap_random_search::Settings),
    Copro(copro::Settings),
    Gepa(gepa::Settings),
    MiproV2(mipro_v2::Settings),
    Simba(simba::Settings),
}

impl Optimizer {
    /// The optimizer named `method`, with settings written as `NAME=VALUE`. Letter case is ignored.
    pub fn new(method: &str, settings: &[String]) -> Result<Optimizer, Error> {
        let mut fields = json!({"method": method.to_lowercase()});
        let mut optimizer =
            Optimizer::deserialize(&fields).map_err(|error| Error::Invalid(error.to_string()))?;
        for setting in settings {
            let refuse = |reason| Error::OptimizerSetting { setting: setting.clone(), reason };
            let (name, value) =
                setting.split_once('=').ok_or_else(|| refuse("write NAME=VALUE".into()))?;
            let (name, value) = (name.trim().to_lowercase(), value.trim().to_lowercase());
            if name == "method" {
                return Err(Error::MethodAsSetting(setting.clone()));
            }
            if name.replace('-', "_") == "use_merge" && value != "false" {
                return Err(refuse("GEPA has no merge step here, since that joins the modules of a prompt and ours has one".into()));
            }
            fields[name.replace('-', "_")] = value.parse().unwrap_or(Value::from(value));
            // Each is tried as it is added, so that the error names the one at fault.
            optimizer =
                Optimizer::deserialize(&fields).map_err(|error| refuse(error.to_string()))?;
        }
        Ok(optimizer)
    }

    pub(crate) fn algorithm(&self) -> &dyn Algorithm {
        match self {
            Optimizer::BootstrapFewShot(settings) => settings,
            Optimizer::BootstrapRandomSearch(settings) => settings,
            Optimizer::Copro(settings) => settings,
            Optimizer::Gepa(settings) => settings,
            Optimizer::MiproV2(settings) => settings,
            Optimizer::Simba(settings) => settings,
        }
    }

    pub(crate) fn needs_meta_model(&self) -> bool {
        !matches!(self, Optimizer::BootstrapFewShot(_) | Optimizer::BootstrapRandomSearch(_))
    }

    /// Fails unless it can run on these examples. `is_choice` says that the target is a decision model.
    pub(crate) fn check(&self, examples: &Examples, is_choice: bool) -> Result<(), Error> {
        let problem = if examples.train.is_empty() {
            "the training set needs at least two puzzles"
        } else if matches!(self, Optimizer::Simba(_)) && is_choice {
            "simba samples answers, which a decision model cannot do; reports show it as N.A."
        } else {
            let named = |why| Error::Invalid(format!("{}: {why}", <&str>::from(self)));
            return self.algorithm().check(examples).map_err(named);
        };
        Err(Error::Invalid(problem.to_owned()))
    }
}
