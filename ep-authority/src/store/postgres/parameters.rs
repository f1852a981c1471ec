//! The syntax of libpq's URLs. No error message quotes a value, since it may be part of a password.

use std::collections::BTreeMap;
use std::str::FromStr;

use ep_core::InputError;
use percent_encoding::percent_decode_str;

/// The parameters of a URL that have not been taken yet. The parts before the `?` are among them,
/// as `user`, `password`, `host`, `port` and `dbname`.
pub(super) struct Parameters(BTreeMap<String, Vec<u8>>);

impl Parameters {
    /// Splits `url`. A later value replaces an earlier one of the same name.
    pub(super) fn parse(url: &str) -> Result<Self, InputError> {
        let rest = ["postgres://", "postgresql://"]
            .iter()
            .find_map(|scheme| url.strip_prefix(scheme))
            .ok_or_else(|| InputError::new("it must begin postgres://"))?;
        let reaches_query =
            |text: &str| text.split_once('/').is_some_and(|(_, path)| path.contains('?'));
        let (credentials, rest) =
            rest.split_once('@').filter(|(before, _)| !reaches_query(before)).unwrap_or(("", rest));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        if location.contains('@') {
            return Err(InputError::new("write an @ in a name or a password as %40"));
        }
        let (servers, dbname) = location.split_once('/').unwrap_or((location, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) =
            servers.split(',').map(split_port).collect::<Result<_, _>>()?;

        let mut parameters = Self(BTreeMap::new());
        parameters.set("user", user)?;
        parameters.set("password", password)?;
        parameters.set("host", &hosts.join(","))?;
        parameters.set("port", &ports.join(","))?;
        parameters.set("dbname", dbname)?;
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                // JDBC's spelling, which libpq also reads.
                Some(("ssl", "true")) => parameters.set("sslmode", "require")?,
                Some((name, value)) => parameters.set(name, value)?,
                None => return Err(InputError::new("each parameter must be NAME=VALUE")),
            }
        }
        Ok(parameters)
    }

    /// Takes a value that need not be text. An empty value counts as none.
    pub(super) fn bytes(&mut self, name: &str) -> Option<Vec<u8>> {
        self.0.remove(name).filter(|value| !value.is_empty())
    }

    pub(super) fn text(&mut self, name: &str) -> Result<Option<String>, InputError> {
        let text = self.bytes(name).map(String::from_utf8).transpose();
        text.map_err(|_| InputError::new(format!("{name} is not UTF-8")))
    }

    pub(super) fn integer(&mut self, name: &str) -> Result<Option<i32>, InputError> {
        let number = self.text(name)?.map(|text| text.trim().parse()).transpose();
        number.map_err(|_| InputError::new(format!("{name} must be a whole number")))
    }

    /// Takes a list with commas between its items. An empty item is `None`.
    pub(super) fn list<T: FromStr>(
        &mut self,
        name: &str,
        expected: &str,
    ) -> Result<Vec<Option<T>>, InputError> {
        let Some(text) = self.text(name)? else { return Ok(Vec::new()) };
        text.split(',')
            .map(|item| (!item.is_empty()).then(|| item.parse()).transpose())
            .collect::<Result<_, _>>()
            .map_err(|_| InputError::new(format!("each {name} must be {expected}")))
    }

    /// Takes a value that must be one of `choices`.
    pub(super) fn choice(
        &mut self,
        name: &str,
        choices: &[&'static str],
    ) -> Result<Option<&'static str>, InputError> {
        let Some(text) = self.text(name)? else { return Ok(None) };
        match choices.iter().find(|choice| choice.eq_ignore_ascii_case(&text)) {
            Some(choice) => Ok(Some(choice)),
            None => Err(InputError::new(format!("{name} must be one of {}", choices.join(", ")))),
        }
    }

    /// Refuses any parameter that was not taken, since it may ask for a check that is not made.
    pub(super) fn finish(self) -> Result<(), InputError> {
        let is_word = |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        match self.0.keys().next() {
            None => Ok(()),
            Some(name) if is_word(name) => {
                Err(InputError::new(format!("the parameter `{name}` is not supported")))
            }
            Some(_) => Err(InputError::new("a parameter's name is malformed")),
        }
    }

    fn set(&mut self, name: &str, encoded: &str) -> Result<(), InputError> {
        let value = Vec::from_iter(percent_decode_str(encoded));
        if value.contains(&0) {
            return Err(InputError::new("it must not hold %00"));
        }
        self.0.insert(percent_decode_str(name).decode_utf8_lossy().into_owned(), value);
        Ok(())
    }
}

/// Splits `host:port` or `[host]:port`. The port may be absent.
fn split_port(server: &str) -> Result<(&str, &str), InputError> {
    let Some(bracketed) = server.strip_prefix('[') else {
        return Ok(server.split_once(':').unwrap_or((server, "")));
    };
    bracketed
        .split_once("]:")
        .or_else(|| Some((bracketed.strip_suffix(']')?, "")))
        .ok_or_else(|| InputError::new("an IPv6 host must be [ADDRESS] or [ADDRESS]:PORT"))
}
