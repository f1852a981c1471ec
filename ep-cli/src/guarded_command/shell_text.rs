//! Splits the text of `sh -c` into simple commands, well enough to find scripts in it.

/// Returns the words of each command, without leading assignments or output redirections. Only
/// variables for the current and the home directory are expanded. This is not a full parser.
pub(super) fn simple_commands(text: &str) -> Vec<Vec<String>> {
    let home = std::env::var("HOME").unwrap_or_default();
    let expansions = [
        ("$(pwd)", "."),
        ("${PWD}", "."),
        ("$PWD", "."),
        ("${HOME}", &home),
        ("$HOME", &home),
        ("~/", &format!("{home}/")),
    ];
    let text = expansions.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
    split_outside_quotes(&text).iter().map(|command| words(command)).collect()
}

fn split_outside_quotes(text: &str) -> Vec<String> {
    let mut commands = Vec::new();
    let mut command = String::new();
    let mut quote = None;
    let mut is_escaped = false;
    for character in text.chars() {
        let is_plain = quote.is_none() && !is_escaped;
        match character {
            ';' | '&' | '|' | '(' | ')' | '{' | '}' | '`' | '\n' if is_plain => {
                commands.push(std::mem::take(&mut command));
            }
            '<' | '>' if is_plain => command.extend([' ', character, ' ']),
            _ => command.push(character),
        }
        match character {
            '\'' | '"' if is_plain => quote = Some(character),
            _ if quote == Some(character) && !is_escaped => quote = None,
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped && quote != Some('\'');
    }
    commands.push(command);
    commands
}

fn words(command: &str) -> Vec<String> {
    let all = shlex::split(command)
        .unwrap_or_else(|| command.split_whitespace().map(str::to_owned).collect());
    let mut words = Vec::new();
    let mut is_output = false;
    for word in all.into_iter().skip_while(|word| word.contains('=')) {
        let follows_redirection = std::mem::replace(&mut is_output, word == ">");
        if !is_output && !follows_redirection {
            words.push(word);
        }
    }
    words
}
