//! Finds the scripts that a command would run, from its arguments and without running it.

use std::fs::File;
use std::io::Read as _;
use std::path::{Path, PathBuf};

use super::programs::Program;
use super::shell_text::simple_commands;

/// Options whose value is code that is loaded as well as the script.
const LOADING_OPTIONS: &[&str] =
    &["--import", "--init-file", "--loader", "--preload", "--rcfile", "--require", "-r"];
/// Options whose value is the code itself, so that any file after them is data.
const INLINE_OPTIONS: &[&str] = &["--eval", "--print", "-c", "-e", "-ne", "-p", "-pe"];
/// Options whose value is the directory in which the rest runs.
const DIRECTORY_OPTIONS: &[&str] = &["--chdir", "--cwd", "--directory", "-C"];

const SCRIPT_EXTENSIONS: &[&str] = &[
    "bash", "bat", "cjs", "cmd", "cts", "go", "js", "lua", "mjs", "mts", "php", "pl", "ps1", "py",
    "rb", "sh", "sql", "ts", "zsh",
];

/// How deep commands are followed into wrappers and `sh -c`.
const MAX_DEPTH: usize = 8;

/// A file that decides what a command does.
pub(super) struct Script {
    pub(super) path: PathBuf,
    /// Whether approvers see its text. False for a file that may be data or settings, which could
    /// hold secrets.
    pub(super) is_shown: bool,
}

/// Finds the scripts that `argv` would run in the current directory, but not the files that they
/// load.
pub(super) fn find(argv: &[String]) -> Vec<Script> {
    let mut search = ScriptSearch::default();
    search.command(argv, 0);
    // The search is a heuristic, so every other script named on the command line is bound too, by
    // hash.
    if search.has_interpreter {
        search.found.extend(search.named.into_iter().map(|path| Script { path, is_shown: false }));
    }
    search.found
}

#[derive(Default)]
struct ScriptSearch {
    /// Where relative paths start, after any `cd`.
    folder: PathBuf,
    found: Vec<Script>,
    /// Every argument that names a script, in any position.
    named: Vec<PathBuf>,
    has_interpreter: bool,
}

impl ScriptSearch {
    fn command(&mut self, argv: &[String], depth: usize) {
        let [program, arguments @ ..] = argv else { return };
        let paths = arguments.iter().map(|word| self.folder.join(word));
        self.named.extend(Vec::from_iter(paths.filter(|path| is_script(path))));
        if depth > MAX_DEPTH {
            return;
        }
        // A binary is bound only if it is named by a relative path, and so belongs to the project.
        if let Some(path) = self.locate(program)
            && (is_text(&path) || is_a_path(program) && path.is_relative())
        {
            self.add(path, true);
        }
        let kind = Program::of(program);
        self.has_interpreter |= kind.is_some_and(|kind| kind != Program::Wrapper);
        match (kind, arguments) {
            (None, [folder, ..]) if program == "cd" => self.folder.push(folder),
            (Some(Program::Shell), _) => self.shell(arguments, depth),
            // A sourced file usually holds settings, so its text is not shown.
            (Some(Program::Source), _) => self.add_first(arguments, false),
            (Some(Program::Interpreter), _) => self.interpreter(arguments),
            (Some(Program::Make), _) => self.make(arguments),
            (Some(Program::Filter), _) => self.code_after(&["-f", "--file"], arguments),
            (Some(Program::Database), _) => self.code_after(&["-f", "--file", "<"], arguments),
            (Some(Program::Wrapper), _) => self.wrapped(arguments, true, depth),
            (None, _) => self.wrapped(arguments, false, depth),
        }
    }

    fn shell(&mut self, mut arguments: &[String], depth: usize) {
        let mut takes_text = false;
        while let [word, rest @ ..] = arguments {
            arguments = rest;
            let is_short_option = word.starts_with(['-', '+']) && !word.starts_with("--");
            if LOADING_OPTIONS.contains(&word.as_str()) && word != "-r" {
                self.add_first(rest.get(..1).unwrap_or_default(), true);
                arguments = rest.get(1..).unwrap_or_default();
            } else if is_short_option {
                takes_text |= word.contains('c');
                // Skip the option's value, as in `-o errexit`.
                arguments = rest.get(usize::from(word.ends_with(['o', 'O']))..).unwrap_or_default();
            } else if takes_text && word != "--" {
                return self.shell_text(word, depth);
            } else if !word.starts_with("--") && word != "<" {
                // A shell also looks for its script along PATH.
                let script = self.file(word).or_else(|| self.locate(word));
                if let Some(path) = script {
                    self.add(path, true);
                }
                return;
            }
        }
    }

    fn shell_text(&mut self, text: &str, depth: usize) {
        simple_commands(text).iter().for_each(|argv| self.command(argv, depth + 1));
    }

    /// Binds the first file that is not an option's value, and any code that options load.
    fn interpreter(&mut self, arguments: &[String]) {
        // False once a file or module has been skipped. That one may have been the script, so a
        // later file may be data and is shown only if it looks like a script.
        let mut is_certain = true;
        for (option, value) in with_options(arguments) {
            if INLINE_OPTIONS.contains(&value) {
                return;
            }
            let is_module = option == "-m";
            let stem = if is_module { value.replace('.', "/") } else { value.to_owned() };
            let endings: &[&str] = if is_module {
                &[".py", "/__main__.py"]
            } else {
                &["", ".js", "/__main__.py", "/index.js"]
            };
            let Some(path) = endings.iter().find_map(|end| self.file(&format!("{stem}{end}")))
            else {
                is_certain &= !is_module;
                continue;
            };
            if LOADING_OPTIONS.contains(&option) {
                self.add(path, true);
            } else if is_script(&path) || is_certain && matches!(option, "" | "--") {
                return self.add(path, true);
            } else {
                self.add(path, false);
                is_certain = false;
            }
        }
    }

    fn make(&mut self, arguments: &[String]) {
        let outer = self.folder.clone();
        let before = self.found.len();
        for (option, value) in with_options(arguments) {
            self.change_folder(option, value);
        }
        self.code_after(&["-f", "--file", "--makefile"], arguments);
        if self.found.len() == before {
            self.add_first(&["GNUmakefile", "makefile", "Makefile"].map(str::to_owned), true);
        }
        self.folder = outer;
    }

    /// Binds the files given as the values of `options`, for a program that has no other code.
    fn code_after(&mut self, options: &[&str], arguments: &[String]) {
        for (option, value) in with_options(arguments) {
            let file =
                if options.contains(&option) { Some(value) } else { value.strip_prefix("-f") };
            if let Some(path) = file.and_then(|file| self.file(file)) {
                self.add(path, true);
            }
        }
    }

    /// Looks among a program's arguments for a command that it runs. Any program may run an
    /// interpreter or what follows `--`; a known wrapper may also run a script by its name.
    fn wrapped(&mut self, arguments: &[String], mut runs_scripts: bool, depth: usize) {
        let outer = self.folder.clone();
        for (index, (option, word)) in with_options(arguments).enumerate() {
            runs_scripts |= option == "--";
            if self.change_folder(option, word) {
                continue;
            }
            if runs_scripts && option == "-c" && word.contains([' ', '/']) {
                self.shell_text(word, depth);
            } else if Program::of(word).is_some_and(|kind| kind != Program::Source) {
                self.command(arguments.get(index..).unwrap_or_default(), depth + 1);
                break;
            } else if runs_scripts && let Some(path) = self.runnable(word) {
                self.add(path, true);
                break;
            }
        }
        self.folder = outer;
    }

    /// The script or the project's binary that a wrapper would run for `word`.
    fn runnable(&self, word: &str) -> Option<PathBuf> {
        let is_bindable = |path: &PathBuf| is_text(path) || is_a_path(word) && path.is_relative();
        let program = self.locate(word).filter(|path| is_executable(path)).filter(is_bindable);
        program.or_else(|| self.file(word).filter(|path| is_script(path)))
    }

    fn change_folder(&mut self, option: &str, value: &str) -> bool {
        let is_a_folder = DIRECTORY_OPTIONS.contains(&option) && self.folder.join(value).is_dir();
        if is_a_folder {
            self.folder.push(value);
        }
        is_a_folder
    }

    fn add(&mut self, path: PathBuf, is_shown: bool) {
        self.found.push(Script { path, is_shown });
    }

    fn add_first(&mut self, candidates: &[String], is_shown: bool) {
        let first = candidates.iter().find_map(|candidate| self.file(candidate));
        self.found.extend(first.map(|path| Script { path, is_shown }));
    }

    /// Resolves `word` to an existing file. Pipes and devices are included, so that binding refuses
    /// them instead of ignoring them.
    fn file(&self, word: &str) -> Option<PathBuf> {
        let path = self.folder.join(word);
        if path.exists() && !path.is_dir() && word != "/dev/null" { Some(path) } else { None }
    }

    /// The file that the system would run for `program`.
    fn locate(&self, program: &str) -> Option<PathBuf> {
        if is_a_path(program) {
            return Some(self.folder.join(program)).filter(|path| path.is_file());
        }
        let folders = std::env::var_os("PATH")?;
        let mut paths = std::env::split_paths(&folders).map(|folder| folder.join(program));
        paths.find(|path| is_executable(path))
    }
}

/// Pairs each argument with the preceding option or `<`, of which it may be the value, or else with
/// `""`. `--name=value` is split into such a pair.
fn with_options(arguments: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let previous = std::iter::once("").chain(arguments.iter().map(String::as_str));
    previous.zip(arguments).map(|(previous, word)| match word.split_once('=') {
        Some((option, value)) if word.starts_with("--") => (option, value),
        _ if previous == "<" || previous.starts_with('-') && !previous.contains('=') => {
            (previous, word.as_str())
        }
        _ => ("", word.as_str()),
    })
}

fn is_a_path(program: &str) -> bool {
    program.contains(std::path::is_separator)
}

fn is_script(path: &Path) -> bool {
    let extension = path.extension().and_then(|extension| extension.to_str());
    extension.is_some_and(|extension| SCRIPT_EXTENSIONS.contains(&extension)) && path.is_file()
        || first_bytes(path).starts_with(b"#!")
}

/// Whether the file is text. Every binary executable format has a zero byte in its header.
fn is_text(path: &Path) -> bool {
    let start = first_bytes(path);
    start.starts_with(b"#!") || !start.is_empty() && !start.contains(&0)
}

fn first_bytes(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file() {
        // A file that cannot be read is no script: its interpreter could not read it either.
        let _ = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    }
    start
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    let may_run =
        |file: &std::fs::Metadata| std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0;
    #[cfg(not(unix))]
    let may_run = |_: &std::fs::Metadata| true;
    path.metadata().is_ok_and(|file| file.is_file() && may_run(&file))
}
