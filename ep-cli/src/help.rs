//! Lists the commands in `ep --help` under several headings, where clap supports only one.

use std::fmt::Write as _;

use clap::Command;

/// Each heading with its commands, in the order shown. `docs/commands.md` has the same groups.
const GROUPS: [(&str, &[&str]); 6] = [
    ("Guarding", &["demo", "protect", "proxy", "mcp"]),
    (
        "Approving",
        &[
            "approver",
            "pending",
            "approve",
            "delegate",
            "reject",
            "cancel",
            "resolve",
            "reconcile",
            "freeze",
            "unfreeze",
        ],
    ),
    ("Policy and trust", &["policy", "map", "trust", "registry"]),
    ("Records and evidence", &["log", "explain", "replay", "observe", "receipt", "pins", "verify"]),
    ("Protected text", &["text"]),
    (
        "Operating",
        &["serve", "status", "doctor", "key", "notify", "backup", "migrate", "completions"],
    ),
];

/// Replaces the flat list of subcommands in `ep`'s help with [`GROUPS`].
pub(crate) fn with_groups(ep: Command) -> Command {
    let header = ep.get_styles().get_header();
    let literal = ep.get_styles().get_literal();
    let width = ep.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);

    // Writing to a `String` cannot fail. clap strips the styles if the output has no colours.
    let mut list = String::new();
    for (heading, names) in GROUPS {
        let _ = writeln!(list, "\n{header}{heading}:{header:#}");
        for name in names {
            if let Some(about) = ep.find_subcommand(name).and_then(Command::get_about) {
                let _ = writeln!(list, "  {literal}{name:width$}{literal:#}  {about}");
            }
        }
    }
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n{list}\n\
         {header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    ep.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory as _;

    use super::{GROUPS, with_groups};
    use crate::Cli;

    #[test]
    fn every_command_is_in_exactly_one_group() {
        let ep = Cli::command();
        let mut defined = Vec::from_iter(ep.get_subcommands().map(|command| command.get_name()));
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        defined.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, defined);
    }

    #[test]
    fn the_help_has_each_commands_own_description() {
        let help = with_groups(Cli::command()).render_help().to_string();
        for command in Cli::command().get_subcommands() {
            let about = command.get_about().unwrap().to_string();
            assert!(help.contains(&about), "{} is missing", command.get_name());
        }
    }
}
