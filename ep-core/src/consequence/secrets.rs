//! Heuristics that find secrets in a tool's name and description.

use super::keywords::WordList;
use super::languages::spaced;
use super::sentences::{first_sentence, form_in, is_a_negation, sentences, tokens};
use super::verbs::is_among;

/// Words for credentials and other secrets.
const SECRETS: &str = "2fa_code access_key account_key admin_key and_key anon_key api_key apikey \
    app_key auth_code auth_header authorization_code authorization_header backup_code bearer \
    card_number ci_variable client_key cloud_init config_var connection_setting connection_string \
    connection_uri connection_url contraseña cookie credential creds cvc cvv database_uri \
    database_url db_url deploy_key dotenv dsn encryption_key env_file env_var environment_variable \
    epp_code global_var hmac_key jdbc_url jwt keystore kube_config kubeconfig license_key \
    local_storage login_link login_url magic_link master_key mfa_code mnemonic mongodb_uri \
    mot_de_passe one_time_code otp passcode passphrase passwd password passwort pem pin \
    pipeline_variable postgres_url pre_authenticated pre_shared_key pre_signed presigned \
    private_key process_environment psk pwd recovery_code recovery_key recovery_phrase redis_url \
    reset_link role_key sas_url secondary_key secret secure_string seed_phrase senha service_key \
    session_key session_storage shared_key sign_in_link sign_on_link signed_url signing_key \
    ssh_key stream_key subscription_key terraform_state tfstate totp variable_group \
    verification_code webhook_key";
/// Secrets that a description often names because the server needs them.
const SETUP_SECRETS: &str =
    "access_token api_key api_token credential env_var environment_variable token";
/// Words which show that a nearby "token" is a page cursor, a unit of text or a coin.
const OTHER_TOKENS: &str = "budget contains context continuation count crypto cursor limit max next page \
    pagination price symbol sync total usage consume efficiency efficient fewer reduce saving";
/// Words that introduce a secret which the tool needs or withholds, and so does not return.
const CAVEAT_WORDS: &str =
    "accessible based excluding hides masks need omits redacts require using";
/// Words after which a sentence is again about what the tool returns.
const OUTPUT_WORDS: &str = "along contain containing display fetch get give include included including list \
    output plus print provide read retrieve return returned returning reveal show together";
/// The most words in an item of a list, as in "no passwords, tokens, or API keys".
const LONGEST_ITEM: usize = 3;
/// Nouns after which a secret's name only says what they are about, as in "password policy".
const TOPICS: &str = "count expiration expiry metric policy scope status strength";
/// Names of things that usually hold a secret, even if the description mentions none.
const HOLDERS: &str = "connection_detail connection_info export_wallet get_login network_request oauth_app oauth_application oauth_client \
    pat user_data var variable wifi_qr";
/// Words which show that a variable is not one of a deployment.
const OTHER_VARIABLES: &str = "census css dashboard design figma template weather";
/// Things whose settings usually hold a secret.
const INTEGRATIONS: &str = "auth chat connection connector integration ldap llm oauth oidc provider saml smtp sso \
    vpn webhook wifi wireguard";
/// Kinds of link that usually give access to whoever has them.
const ACCESS_LINKS: &str =
    "console download invitation invite join public share sharing sso temporary upload vnc webhook";
/// Phrases that describe such a link.
const GIVES_ACCESS: &str = "anyone_can anyone_with auto_login logs_in logs_the_user_in one_time public_link \
    public_url shareable short_lived signs_in signs_the_user_in temporary time_limited";

/// Finds a secret that `text` mentions, ignoring those that the tool needs or withholds.
pub(super) fn secret_in(text: &str) -> Option<&'static str> {
    let mut is_under_returns = false;
    sentences(&spaced(text)).enumerate().find_map(|(number, sentence)| {
        if let Some(heading) = sentence.trim().strip_suffix(':') {
            is_under_returns = WordList::of(heading).has("output return");
        }
        let kept = without_caveats(&without_withheld(tokens(&sentence.replace(".env", " dotenv"))));
        let words = WordList::of(&kept.join(" "));
        let is_returned = is_under_returns || words.has("include return");
        // Further on, some words are usually about the server's setup, and "tokens" are a model's.
        secret_named(&words).filter(|word| match *word {
            _ if number == 0 => true,
            "token" if is_returned && kept.iter().any(|it| it == "token") => true,
            "token" if !words.has("the_token its_token") => false,
            _ => is_returned || words.has(OUTPUT_WORDS) || !is_among(SETUP_SECRETS, word),
        })
    })
}

/// Finds a secret that an input's description offers to put in the reply.
pub(super) fn secret_offered_in(text: &str) -> Option<&'static str> {
    let offers = |it: &&str| WordList::of(it).has("include return reveal show");
    sentences(text).filter(offers).filter_map(secret_in).find(|word| *word != "token")
}

/// Finds the name of something that usually holds a secret, such as a deployment's variables, an
/// integration's settings or a download link.
pub(super) fn holder_of_secrets(name: &WordList, description: &str) -> Option<&'static str> {
    let summary = WordList::of(first_sentence(description));
    let is_exempt = |word: &&str| word.starts_with("var") && summary.has(OTHER_VARIABLES);
    let settings = || name.find(INTEGRATIONS).filter(|_| name.has("config configuration setting"));
    let link = || name.find(ACCESS_LINKS).or_else(|| summary.find(GIVES_ACCESS));
    (name.find(HOLDERS).filter(|word| !is_exempt(word)))
        .or_else(settings)
        .or_else(|| link().filter(|_| name.has("link uri url")))
}

/// Keeps only the words outside caveats such as "requires an API key", and outside phrases such as
/// "token status" and "non-secret".
fn without_caveats(tokens: &[String]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut is_a_caveat = false;
    let mut continues = false;
    for clause in tokens.split(String::is_empty) {
        is_a_caveat &= clause.len() <= LONGEST_ITEM;
        for (index, token) in clause.iter().enumerate() {
            let word = token.to_lowercase();
            let opens = is_a_negation(&word) || form_in(CAVEAT_WORDS, &word).is_some();
            let closes = !continues && (word == "but" || form_in(OUTPUT_WORDS, &word).is_some());
            is_a_caveat = opens || is_a_caveat && !closes;
            continues = opens || is_among("are be ever is or", &word);
            let is_a_topic = clause.get(index + 1).is_some_and(|next| is_among(TOPICS, next));
            if !is_a_caveat && !is_a_topic && !word.starts_with("non-") {
                kept.push(token.clone());
            }
        }
    }
    kept
}

/// Removes a clause which only says that its subject is hidden, as "passwords are always masked"
/// does. The rest of the sentence may still give out another secret.
fn without_withheld(mut tokens: Vec<String>) -> Vec<String> {
    let words = Vec::from_iter(tokens.iter().map(|token| token.to_lowercase()));
    // As in "The secret is never included".
    if let Some(position) = words.windows(3).position(|run| matches!(run, [verb, negation, participle]
        if is_among("are is", verb) && is_among("never not", negation) && is_among("exposed included returned shown", participle)))
        && !words.iter().any(|word| word.is_empty() || is_among("and but except unless", word))
    {
        return tokens.split_off(position);
    }
    let Some(verb) = words.iter().position(|word| is_among("masked omitted redacted", word)) else {
        return tokens;
    };
    let before = words.get(..verb).unwrap_or_default();
    let link = before.iter().rposition(|word| {
        word.is_empty() || is_among("although and as since though whereas while with", word)
    });
    let start = link.map_or(0, |link| link + 1);
    let clause = || before.iter().skip(start);
    let has_exception = words.iter().any(|word| {
        is_among("but default except if only otherwise unless when", word) || is_a_negation(word)
    });
    if !has_exception
        && clause().filter(|word| is_among("are is", word)).count() <= 1
        && clause().all(|word| form_in(OUTPUT_WORDS, word).is_none())
    {
        tokens.drain(start..=verb);
    }
    tokens
}

/// Finds the keyword for a secret in a name or a phrase.
pub(super) fn secret_named(words: &WordList) -> Option<&'static str> {
    const CERTAIN: &str =
        "access_token api_token auth_token oauth_token refresh_token session_token";
    let token = || if words.has(OTHER_TOKENS) { None } else { words.find("token") };
    words.find(SECRETS).or_else(|| words.find(CERTAIN)).or_else(token)
}
