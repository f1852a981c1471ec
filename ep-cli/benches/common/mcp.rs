//! A minimal MCP client.

use std::io::{BufRead as _, BufReader, Lines, Write as _};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::BenchResult;

/// An MCP server on standard input and output, with a client for it.
pub(crate) struct McpServer {
    pub(crate) process: Child,
    answers: Lines<BufReader<ChildStdout>>,
    serial: u64,
}

impl McpServer {
    /// Starts an MCP server, and returns once it has listed its tools.
    pub(crate) fn start(home: &Path, command: &[&str]) -> BenchResult<Self> {
        let (program, args) = command.split_first().ok_or("no command")?;
        let mut command = Command::new(program);
        command.args(args).current_dir(home).env("EP_HOME", home);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or("no output")?).lines();
        let mut server = Self { process, answers, serial: 0 };
        let client_info = json!({ "name": "bench", "version": "1" });
        server.ask(
            "initialize",
            &json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client_info }),
        )?;
        server.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        server.ask("tools/list", &json!({}))?;
        Ok(server)
    }

    fn send(&mut self, message: &Value) -> BenchResult<()> {
        let input = self.process.stdin.as_mut().ok_or("no input")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    pub(crate) fn ask(&mut self, method: &str, params: &Value) -> BenchResult<()> {
        self.serial += 1;
        self.send(
            &json!({ "jsonrpc": "2.0", "id": self.serial, "method": method, "params": params }),
        )?;
        let answer = self.answers.next().ok_or("the server has stopped")??;
        let is_a_result = answer.contains(r#""result":"#) && !answer.contains(r#""isError":true"#);
        if is_a_result { Ok(()) } else { Err(answer.into()) }
    }
}

/// `wait` closes the server's stdin, which makes it exit.
impl Drop for McpServer {
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
