//! CEL expressions over an action, for policies and delegations.

mod arguments;
mod boolean;
mod condition;
mod lazy;
mod name_checks;
mod operators;
mod program;
mod re2;
mod reads;
mod syntax;
mod time;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use cel::{Context, Env, ExecutionError, IdedExpr, Interrupt, RuntimeOptions, Value};

use self::boolean::can_be_boolean;
pub use self::condition::Condition;
pub(crate) use self::lazy::{LazyExpression, compile_all};
use self::name_checks::NameCheck;
use self::program::Program;
use self::reads::{Read, Root};
use crate::base::action::{Arg, BoundAction, Parameters};
use crate::base::json::Object;
use crate::base::visible::{Escaped, Quoted};
use crate::reputation::Standing;
use crate::{InputError, Json, Timestamp};

const MAX_BYTES: usize = 4096;
const MAX_NESTING: u16 = 24;
/// Unoptimised, the parser takes about 150 KiB of stack for each level of nesting.
const PARSER_STACK_BYTES: usize = 16 << 20;
/// Room for the frames between [`with_parser_stack`] and the parser.
const CALLER_STACK_BYTES: usize = 1 << 20;
/// Enough for one pass over the longest list that fits in an action.
const MAX_ITERATIONS: u64 = 1_000_000;
const VARIABLES: [&str; 7] = ["args", "context", "action", "agent", "command", "now", "trust"];

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    #[expect(clippy::expect_used, reason = "a fresh environment has nothing to conflict with")]
    env.add_extension(cel::extensions::strings).expect("the strings extension");
    #[expect(clippy::expect_used, reason = "the standard library has none of these names")]
    operators::declare(&mut env).expect("the strict operators");
    env.set_options(RuntimeOptions::default().with_max_iterations(MAX_ITERATIONS));
    Arc::new(env)
});

/// A compiled `when`, `once` or `counterparty`.
///
/// An evaluation error is a phrase that completes a sentence such as "its condition …". It never
/// quotes an argument's value.
#[derive(Debug)]
pub(crate) struct Expression {
    source: String,
    tree: IdedExpr,
    program: Program,
    reads: Vec<Read>,
    name_checks: Vec<NameCheck>,
    variables: Vec<&'static str>,
}

fn is_secret(arg: Arg<'_>) -> bool {
    matches!(arg, Arg::Secret(_))
}

impl Expression {
    /// How many times it reads the arguments or the context.
    pub(crate) fn read_count(&self) -> usize {
        self.reads.len()
    }

    pub(crate) fn reads_variable(&self, name: &str) -> bool {
        self.variables.contains(&name)
    }

    /// The name of each member of the arguments that it reads.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.names_under(Root::Args)
    }

    /// The path of each part of the arguments that it reads. An empty one is all of them.
    pub(crate) fn argument_paths(&self) -> impl Iterator<Item = &[String]> {
        self.reads.iter().filter(|read| read.root == Root::Args).map(|read| read.names.as_slice())
    }

    fn names_under(&self, root: Root) -> impl Iterator<Item = &str> {
        self.reads.iter().filter(move |read| read.root == root).flat_map(Read::names)
    }

    /// Refuses a condition that could never be evaluated, whatever the arguments.
    pub(crate) fn require_boolean(&self) -> Result<(), InputError> {
        if can_be_boolean(&self.tree) {
            return Ok(());
        }
        Err(InputError::new(
            "a condition must give true or false, and this one, or a part of it, cannot",
        ))
    }

    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    pub(crate) fn tree(&self) -> &IdedExpr {
        &self.tree
    }

    pub(crate) fn holds(&self, context: &EvalContext<'_>) -> Result<bool, String> {
        match self.evaluate(context)? {
            Value::Bool(holds) => Ok(holds),
            other => Err(format!("gives a value of type {}, not true or false", other.type_of())),
        }
    }

    /// Evaluates to text, so that `12` and `"12"` give the same key.
    pub(crate) fn key(&self, context: &EvalContext<'_>) -> Result<String, String> {
        key_text(&self.evaluate(context)?)
    }

    fn evaluate(&self, context: &EvalContext<'_>) -> Result<Value, String> {
        let args = context.args.ok_or("has no arguments to read")?;
        let root_of = |read: &Read| match read.root {
            Root::Args => args,
            Root::Context => context.facts(),
        };
        // CEL cannot be given a value that fails whenever it is used. So before evaluating, check
        // that the expression reads no secret or otherwise unreadable argument.
        if self.reads.iter().any(|read| read.reaches(root_of(read), &is_secret)) {
            return Err("reads a secret".to_owned());
        }
        let is_inexact =
            |arg: Arg<'_>| matches!(arg, Arg::Number(text) if exact_number(text).is_none());
        if self.reads.iter().any(|read| read.reaches(root_of(read), &is_inexact)) {
            return Err("reads a number that CEL would round".to_owned());
        }
        let name = context.action.name.as_str();
        if self.name_checks.iter().any(|check| check.is_missed_by_case(name))
            && !self.name_checks.iter().any(|check| check.is_for(name))
        {
            return Err("tests the action's name in another letter case".to_owned());
        }
        // Some JSON readers, such as Go's, take `Force` for `force`.
        for read in &self.reads {
            if let Some(other) = read.member_in_other_case(root_of(read))
                && !self.names_under(read.root).any(|name| name == other)
            {
                return Err(format!("reads `{read}`, and there is a member {}", Quoted(other)));
            }
        }
        self.program.run(context.cel_context(args)).map_err(|error| match error {
            ExecutionError::FunctionError { function, message }
                if function == operators::OWN_ERROR =>
            {
                message
            }
            ExecutionError::NoSuchKey(name) if self.source.contains(name.as_str()) => {
                format!("reads {}, which is missing", Quoted(&name))
            }
            ExecutionError::NoSuchKey(_) => "looks up a member that is missing".to_owned(),
            ExecutionError::Interrupted => "takes too long".to_owned(),
            ExecutionError::UndeclaredReference(name) => {
                format!("uses `{}`, which is not defined here", Escaped(&name))
            }
            ExecutionError::NoSuchOverload(overload) => {
                format!("{overload}{}", self.arguments_read())
            }
            ExecutionError::IterationBudgetExceeded { limit } => {
                format!("takes over {limit} steps")
            }
            _ => format!("meets a value that it cannot use{}", self.arguments_read()),
        })
    }

    /// A suffix that lists the arguments read, for an error that does not say which one caused it.
    fn arguments_read(&self) -> String {
        match reads::describe(&self.reads) {
            names if names.is_empty() => names,
            names => format!(" (it reads {names})"),
        }
    }
}

impl FromStr for Expression {
    type Err = InputError;

    fn from_str(source: &str) -> Result<Self, InputError> {
        if source.len() > MAX_BYTES {
            return Err(InputError::new(format!("an expression is at most {MAX_BYTES} bytes")));
        }
        let parse = || ENV.parser().max_recursion_depth(MAX_NESTING).parse(source);
        let tree = with_parser_stack(parse).map_err(|errors| syntax::explain(source, &errors))?;
        let reads = reads::find(&tree)?;
        let references = tree.references();
        let is_known =
            |name: &&str| VARIABLES.contains(name) || ENV.types().find_type(name).is_some();
        if let Some(name) = references.variables().into_iter().filter(|name| !is_known(name)).min()
        {
            let problem = format!("`{name}` is not defined; use one of {}", VARIABLES.join(", "));
            return Err(InputError::new(problem));
        }
        let is_named =
            |name: &&str| name.chars().all(|character| character.is_ascii_alphanumeric());
        let functions = references.functions().into_iter().filter(is_named);
        if let Some(name) = functions.filter(|name| ENV.function(name).is_none()).min() {
            return Err(InputError::new(format!("there is no function `{name}`")));
        }
        time::check_constants(&tree)?;
        let variables =
            VARIABLES.into_iter().filter(|name| references.has_variable(name)).collect();
        let program = Program::new(tree.clone())?;
        let name_checks = name_checks::find(&tree);
        Ok(Self { source: source.to_owned(), tree, program, reads, name_checks, variables })
    }
}

/// Runs `work` on a stack that is large enough for the parser. Nested calls share that stack, so a
/// caller that compiles many expressions saves mapping a new one for each.
pub(crate) fn with_parser_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(PARSER_STACK_BYTES, PARSER_STACK_BYTES + CALLER_STACK_BYTES, work)
}

/// The variables for one action, built when the first expression needs them.
pub(crate) struct EvalContext<'a> {
    action: &'a BoundAction,
    args: Option<Arg<'a>>,
    now: Timestamp,
    trust: Option<&'a Standing>,
    time_is_up: &'a dyn Interrupt,
    cel_context: OnceCell<Context<'a, 'a>>,
}

impl<'a> EvalContext<'a> {
    pub(crate) fn new(
        action: &'a BoundAction,
        now: Timestamp,
        time_is_up: &'a dyn Interrupt,
    ) -> Self {
        let args = action.parameters.as_ref().map(|parameters| parameters.root());
        Self { action, args, now, trust: None, time_is_up, cel_context: OnceCell::new() }
    }

    /// A context for the same action, with the variable `trust` set.
    pub(crate) fn with_counterparty(&self, trust: &'a Standing) -> Self {
        Self { trust: Some(trust), ..Self::new(self.action, self.now, self.time_is_up) }
    }

    pub(crate) fn has_command(&self) -> bool {
        self.action.command.is_some()
    }

    /// The action's context, which is empty if it has none.
    fn facts(&self) -> Arg<'a> {
        static NONE: LazyLock<Object> = LazyLock::new(Object::default);
        self.action.context.as_ref().map_or_else(|| Arg::Map(&NONE), Parameters::root)
    }

    fn cel_context(&self, args: Arg<'_>) -> &Context<'a, 'a> {
        self.cel_context.get_or_init(|| {
            let mut context = Context::with_env(Arc::clone(&ENV));
            context.set_interrupt(self.time_is_up);
            context.add_variable_from_value("args", to_cel(args));
            context.add_variable_from_value("context", to_cel(self.facts()));
            context.add_variable_from_value("action", self.action.name.as_str());
            context.add_variable_from_value("agent", self.action.agent.as_str());
            context.add_variable_from_value("now", time::to_cel(self.now));
            let command = self.action.command.as_ref().map_or(Value::Null, |command| {
                let argv = command.argv.clone().into();
                let cwd = Value::from(command.cwd.as_str());
                let files =
                    command.files.iter().map(|file| (file.path.as_str(), file.digest.to_string()));
                let files = HashMap::<_, _>::from_iter(files).into();
                HashMap::from([("argv", argv), ("cwd", cwd), ("files", files)]).into()
            });
            context.add_variable_from_value("command", command);
            if let Some(trust) =
                self.trust.and_then(|trust| cel::to_value(trust.for_conditions()).ok())
            {
                context.add_variable_from_value("trust", trust);
            }
            context
        })
    }
}

/// Converts an argument to CEL. Secrets and inexact numbers become `null`, but `evaluate` refuses
/// any expression that could read one.
fn to_cel(arg: Arg<'_>) -> Value {
    match arg {
        Arg::Null | Arg::Secret(_) => Value::Null,
        Arg::Bool(truth) => Value::Bool(truth),
        Arg::Integer(integer) => Value::Int(integer),
        Arg::Number(text) => exact_number(text).unwrap_or(Value::Null),
        Arg::Text(text) => text.into(),
        Arg::List(_) => Vec::from_iter(arg.items().map(to_cel)).into(),
        Arg::Map(_) => {
            arg.members().map(|(name, arg)| (name, to_cel(arg))).collect::<HashMap<_, _>>().into()
        }
    }
}

/// Converts a number to CEL, unless that would round it.
///
/// A double is used only if it prints as the same decimal. Such doubles compare as their decimals
/// do, so 500.000000000000000001 can never pass for 500.
fn exact_number(text: &str) -> Option<Value> {
    let double = || {
        let double = text.parse().ok()?;
        (format_double(double)? == text).then_some(Value::Float(double))
    };
    text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::UInt)).ok().or_else(double)
}

fn format_double(double: f64) -> Option<String> {
    Json::parse(&format!("{double:e}")).ok().map(|number| number.to_string())
}

fn key_text(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.to_string()),
        Value::Int(integer) => Ok(integer.to_string()),
        Value::UInt(integer) => Ok(integer.to_string()),
        Value::Float(double) => {
            format_double(*double).ok_or_else(|| "is not a finite number".to_owned())
        }
        Value::List(parts) => {
            parts.iter().map(key_text).collect::<Result<Json, _>>().map(|parts| parts.to_string())
        }
        other => Err(format!(
            "gives a value of type {}, not text, a number or a list of them",
            other.type_of()
        )),
    }
}
