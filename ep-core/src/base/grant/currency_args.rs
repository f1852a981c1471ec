//! Heuristics that find which of an action's arguments give its currency.

use super::{ArgPath, Currency};
use crate::base::action::Arg;

/// Words for "currency" in an argument's name.
const NAMES: [&str; 6] = ["currency", "currencies", "ccy", "curr", "cur", "denom"];
/// Suffixes that may follow one of those words, as in `currency_code`.
const SUFFIXES: [&str; 6] = ["isocode", "code", "iso", "id", "name", "symbol"];

/// The codes of ISO 4217 and of the best-known crypto-currencies, except [`CODES_THAT_ARE_WORDS`].
const CODES: &str = "\
    AED AFN ANG AOA ARS AUD AWG AZN BBD BDT BGN BHD BIF BMD BND BRL BSD BTN BWP BYN BZD CAD CDF CHF \
    CLF CLP CNH CNY CRC CVE CZK DJF DKK DZD EGP ETB EUR FJD FKP GBP GHS GIP GMD GNF GTQ GYD HKD HNL \
    HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD \
    LSL LYD MDL MGA MKD MMK MNT MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PGK PHP \
    PKR PLN PYG QAR RSD RWF SAR SBD SCR SDG SEK SGD SHP SLE SRD SSP STN SVC SYP SZL THB TJS TMT TND \
    TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XAG XAU XCD XCG XDR XOF XPD XPF XPT YER ZAR \
    ZMW ZWG BTC XBT ETH XRP LTC BCH BNB XMR USDC USDT";
/// Codes that are recognised only in capitals, because `"bob"` and `"all"` are ordinary values.
const CODES_THAT_ARE_WORDS: &str =
    "ALL AMD BAM BOB COP CUP DOP ERN GEL MAD MOP PEN RON RUB SOS TOP TRY SOL";

impl Currency {
    /// Whether `value` is this currency's code, in any letter case.
    pub(crate) fn is(&self, value: Arg<'_>) -> bool {
        matches!(value, Arg::Text(code) if code.eq_ignore_ascii_case(&self.0))
    }

    /// Whether an argument at any depth is named "currency", or a variant such as `ccy_code`, and
    /// holds a different currency.
    pub(crate) fn is_contradicted_in(&self, args: Arg<'_>) -> bool {
        any_member(args, &|name, value| {
            NAMES.contains(&name_words(name).concat().as_str()) && self.differs_from(value)
        })
    }

    /// Whether any argument might give a different currency, judging by its name or its value.
    pub(crate) fn may_differ_in(&self, args: Arg<'_>) -> bool {
        any_member(args, &|name, value| {
            let by_value = matches!(value, Arg::Text(text) if is_code(text.trim()));
            (has_currency_name(name) || by_value) && self.differs_from(value)
        })
    }

    /// Guesses a request's currency, to prefill a form.
    pub fn guess(args: Arg<'_>) -> Option<Self> {
        let texts = args.members().filter_map(|(name, value)| match value {
            Arg::Text(text) if has_currency_name(name) || is_code(text) => Some((name, text)),
            _ => None,
        });
        let (_, likeliest) =
            texts.min_by_key(|(name, _)| (*name != "currency", !has_currency_name(name)))?;
        likeliest.parse().ok()
    }

    /// The path of the one argument that holds this currency, if there is exactly one.
    #[cfg(feature = "gate")]
    pub(crate) fn only_path_in(&self, args: Arg<'_>) -> Option<ArgPath> {
        let mut paths = Vec::new();
        let mut unseen = vec![(Vec::new(), args)];
        while let Some((path, value)) = unseen.pop() {
            if self.is(value) {
                paths.push(path.join("."));
            }
            let inner = |(name, value)| ([path.as_slice(), &[name]].concat(), value);
            unseen.extend(value.members().map(inner));
        }
        let [only] = paths.as_slice() else { return None };
        let path: ArgPath = only.parse().ok()?;
        path.find(args).is_some_and(|value| self.is(value)).then_some(path)
    }

    fn differs_from(&self, value: Arg<'_>) -> bool {
        !matches!(value, Arg::Null) && !self.is(value)
    }
}

impl ArgPath {
    /// Whether `args` has a name that differs from a step of this path only in letter case. Some
    /// JSON readers would use that member instead.
    pub(crate) fn has_case_variant_in(&self, args: Arg<'_>) -> bool {
        // Capitals alone would miss the Kelvin sign, which those readers take for a `k`.
        fn folded(name: &str) -> impl Iterator<Item = char> {
            name.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase)
        }
        let mut here = args;
        for step in self.0.split('.') {
            if here.members().any(|(name, _)| name != step && folded(name).eq(folded(step))) {
                return true;
            }
            let Some((_, inner)) = here.members().find(|(name, _)| *name == step) else { break };
            here = inner;
        }
        false
    }
}

/// Whether `test` holds for any member or list item, at any depth. A list item is passed with an
/// empty name.
fn any_member(args: Arg<'_>, test: &impl Fn(&str, Arg<'_>) -> bool) -> bool {
    let mut members = args.members().chain(args.items().map(|item| ("", item)));
    members.any(|(name, value)| test(name, value) || any_member(value, test))
}

/// Splits a name such as `payCcyCode` or `PAY_CCY_CODE` into lowercase words.
pub(crate) fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for each in name.chars() {
        if follows_lower_case && each.is_uppercase() {
            spaced.push(' ');
        }
        follows_lower_case = each.is_lowercase();
        spaced.push(if each.is_alphabetic() { each.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// The words of a name, without any trailing [`SUFFIXES`].
fn name_words(name: &str) -> Vec<String> {
    let spaced = words_of(name).join(" ");
    let mut stem = spaced.as_str();
    while let Some(shorter) = SUFFIXES.iter().find_map(|suffix| stem.strip_suffix(suffix)) {
        stem = shorter.trim_end();
    }
    stem.split_whitespace().map(str::to_owned).collect()
}

fn has_currency_name(name: &str) -> bool {
    name_words(name).last().is_some_and(|word| {
        NAMES.contains(&word.as_str()) || word.ends_with("currency") || word.ends_with("ccy")
    })
}

fn is_code(text: &str) -> bool {
    (3..=4).contains(&text.len())
        && (CODES.split(' ').any(|code| code.eq_ignore_ascii_case(text))
            || CODES_THAT_ARE_WORDS.split(' ').any(|code| code == text))
}
