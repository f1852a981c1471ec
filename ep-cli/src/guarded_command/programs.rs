//! A table of programs that run code from a file, classified by how the file is named.

/// A kind of program, by where it gets the code that it runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Program {
    /// Runs a script, or the shell text after `-c`.
    Shell,
    /// The shell built-ins `.` and `source`.
    Source,
    /// Runs the first file among its arguments.
    Interpreter,
    /// Runs a makefile.
    Make,
    /// Runs the file after `-f`. Its standard input is data.
    Filter,
    /// Runs the file after `-f`, or its standard input.
    Database,
    /// Runs another command, which is somewhere among its arguments.
    Wrapper,
}

const NAMES: [(Program, &str); 7] = [
    (Program::Shell, "ash bash csh dash fish ksh mksh sh tcsh zsh"),
    (Program::Source, ". source"),
    (
        Program::Interpreter,
        "ansible-playbook bun cmd deno elixir escript expect groovy ipython java jruby julia kotlin \
         lua luajit node nodejs nu osascript perl php powershell pwsh py pypy python pythonw rscript \
         ruby runghc scala swift tclsh ts-node tsx zx",
    ),
    (Program::Make, "gmake make"),
    (Program::Filter, "awk gawk mawk sed"),
    (Program::Database, "duckdb mariadb mysql psql sqlite"),
    (
        Program::Wrapper,
        "! bundle busybox chrt command conda direnv do doas dotenv elif else env eval exec flock go \
         hatch if ionice nice nohup npx pdm pipenv pipx pnpm poetry runuser setsid stdbuf su sudo \
         taskset then time timeout until uv watch while xargs xvfb-run yarn",
    ),
];

impl Program {
    /// Classifies a program by name, ignoring the folder, letter case, a version and `.exe`, as in
    /// `/usr/bin/Python3.12.exe`.
    pub(super) fn of(program: &str) -> Option<Self> {
        let name = program.rsplit(std::path::is_separator).next()?.to_lowercase();
        let name = name.strip_suffix(".exe").unwrap_or(&name);
        let unversioned = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
        let is_listed =
            |names: &str| names.split(' ').any(|known| known == name || known == unversioned);
        NAMES.into_iter().find(|(_, names)| is_listed(names)).map(|(kind, _)| kind)
    }
}
