//! Actions: what an agent asks to do, and the form in which that is stored, shown and signed.

mod bound;
mod command;
#[cfg(feature = "gate")]
mod declared;
mod parameters;
#[cfg(feature = "api")]
mod secrets;

use std::sync::Arc;

pub use bound::{BoundAction, HashedAction};
pub use command::{BoundFile, Command};
#[cfg(feature = "api")]
pub(crate) use parameters::entry_with_plain_numbers;
pub(crate) use parameters::with_plain_numbers;
pub use parameters::{Arg, Parameters};
#[cfg(feature = "api")]
pub use secrets::SecretPath;
#[cfg(feature = "api")]
pub use secrets::Secrets;
#[cfg(feature = "gate")]
pub(crate) use secrets::as_json_text;
use serde::{Deserialize, Serialize};

use crate::base::json::Exact;
use crate::{ActionName, Digest, InputError, Json, object};

/// The most bytes that an action's arguments, context and command may take as canonical JSON.
pub const MAX_BYTES: usize = 1 << 20;

/// The maximum nesting depth of arguments. It is below the JSON limit, so that a receipt can wrap
/// them.
pub const MAX_DEPTH: usize = 48;

/// The most secrets that an action may declare.
const MAX_SECRETS: usize = 1000;

/// An action's name, its exact arguments, and any [context](Action::with_context).
///
/// Key order and number formatting do not affect equality. Any other difference does.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Wire")]
pub struct Action {
    name: ActionName,
    /// Shared, so that copying an action does not copy large arguments.
    args: Arc<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<Json>,
    command: Option<Command>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    secrets: Vec<Vec<String>>,
    #[serde(skip)]
    is_minted: bool,
}

/// An action's name, its arguments, and the command that carries it out, if there is one.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Wire {
    name: ActionName,
    args: Exact,
    /// An object of facts that the program supplies, apart from a model's arguments. It is signed too.
    context: Option<Exact>,
    command: Option<Command>,
    /// The arguments to hide, besides the policy's secrets. Each is a path of names and list indexes.
    #[serde(default)]
    secrets: Vec<Vec<String>>,
}

impl TryFrom<Wire> for Action {
    type Error = InputError;

    fn try_from(Wire { name, args, context, command, secrets }: Wire) -> Result<Self, InputError> {
        let action = Self { command, ..Self::bare(name, args.0) };
        let action = match context {
            Some(Exact(context)) => action.with_context(context),
            None => action.within_limits(),
        };
        action?.with_secrets(secrets)
    }
}

crate::base::macros::schema_as!(Action, Wire);

impl Action {
    /// An action whose arguments are what `args` serialises to.
    pub fn new(name: &str, args: &(impl Serialize + ?Sized)) -> Result<Self, InputError> {
        Self::from_json(
            name,
            Json::from_serialize(args).map_err(|error| error.within("arguments"))?,
        )
    }

    /// An action whose arguments are JSON text.
    pub fn parse(name: &str, args: &str) -> Result<Self, InputError> {
        Self::from_json(name, Json::parse(args).map_err(|error| error.within("arguments"))?)
    }

    /// An action whose arguments are already parsed.
    pub fn from_json(name: &str, args: Json) -> Result<Self, InputError> {
        Self::bare(name.parse()?, args).within_limits()
    }

    fn bare(name: ActionName, args: Json) -> Self {
        let args = Arc::new(args);
        Self { name, args, context: None, command: None, secrets: Vec::new(), is_minted: false }
    }

    /// Adds facts that the program knows and a model must not choose, such as who is signed in.
    ///
    /// `context` is a JSON object, and an empty one is the same as none. Rules can read it, and it is
    /// shown and signed. Actions that differ in it are different actions.
    pub fn with_context(self, context: Json) -> Result<Self, InputError> {
        let members =
            context.as_object().ok_or_else(|| InputError::new("context: it must be an object"))?;
        Self { context: (!members.is_empty()).then_some(context), ..self }.within_limits()
    }

    /// Declares arguments as secret, as a policy's `secret` does. Each path has the names and list indexes
    /// that lead to one. This changes what is stored and shown, and not which action it is.
    pub fn with_secrets(self, secrets: Vec<Vec<String>>) -> Result<Self, InputError> {
        if secrets.len() > MAX_SECRETS {
            return Err(InputError::new(format!("secrets: the limit is {MAX_SECRETS}")));
        }
        let exists = |path: &Vec<String>| {
            let found = path.iter().try_fold(self.args(), |value, step| match value {
                Json::Array(items) => {
                    items.get(step.parse().ok().filter(|index: &usize| index.to_string() == *step)?)
                }
                _ => value.member(step),
            });
            found.is_some()
        };
        if !secrets.iter().all(exists) {
            return Err(InputError::new("secrets: a path leads to no argument"));
        }
        Ok(Self { secrets, ..self })
    }

    /// The same action with other arguments.
    pub fn with_args(self, args: Json) -> Result<Self, InputError> {
        Self { args: Arc::new(args), ..self }.within_limits()
    }

    /// The paths of the arguments that the action itself declares as secret.
    pub fn secrets(&self) -> &[Vec<String>] {
        &self.secrets
    }

    /// Binds the action to the one command that may carry it out.
    pub fn run_as(self, command: Command) -> Result<Self, InputError> {
        Self { command: Some(command), ..self }.within_limits()
    }

    /// Marks the action as requested through the mint endpoint of the EMILIA Protocol's API.
    ///
    /// A mint's metadata, such as its summary, is bound to the request. It is ignored when the gate
    /// decides whether two actions are the same.
    #[must_use]
    pub fn minted(self) -> Self {
        Self { is_minted: true, ..self }
    }

    /// Whether the action was requested through the mint endpoint. See [`Action::minted`].
    pub fn is_minted(&self) -> bool {
        self.is_minted
    }

    fn within_limits(self) -> Result<Self, InputError> {
        let depth = self.args.depth().max(self.context.as_ref().map_or(0, Json::depth));
        if depth > MAX_DEPTH {
            let problem = format!("arguments are nested {depth} deep; the limit is {MAX_DEPTH}");
            return Err(InputError::new(problem));
        }
        let command =
            self.command.as_ref().map_or(0, |command| command.to_json().to_string().len());
        let context = self.context.as_ref().map_or(0, Json::canonical_len);
        let bytes = self.args.canonical_len() + context + command;
        if bytes > MAX_BYTES {
            let problem = format!("arguments take {bytes} bytes; the limit is {MAX_BYTES}");
            return Err(InputError::new(problem));
        }
        Ok(self)
    }

    /// A digest that identifies the action.
    ///
    /// It is not keyed, so anyone who sees it can test guesses at a secret argument.
    pub fn digest(&self) -> Digest {
        let whole = object! { "args": self.args().clone(), "name": &self.name };
        let whole = whole.with_some("context", self.context.clone());
        Digest::of_json(
            &whole.with_some("command", self.command.as_ref().map(Command::to_json)).into(),
        )
    }

    /// The name that policies match.
    pub fn name(&self) -> &ActionName {
        &self.name
    }

    /// The arguments, as they are hashed.
    pub fn args(&self) -> &Json {
        &self.args
    }

    /// The facts that the program supplied, if any.
    pub fn context(&self) -> Option<&Json> {
        self.context.as_ref()
    }

    /// The command that carries out the action, if there is one.
    pub fn command(&self) -> Option<&Command> {
        self.command.as_ref()
    }
}

/// Leaves out the arguments, which may hold secrets.
impl std::fmt::Debug for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Action").field("name", &self.name).finish_non_exhaustive()
    }
}
