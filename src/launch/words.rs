//! The words of a command line, as the CLIs read and write them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

/// Holds more words for every subcommand. With `_` and its name, it holds them for one.
pub const ADDED_ARGUMENTS: &str = "TF_CLI_ARGS";

/// An option's name, and its value if it has one.
pub type Given<'w> = (&'w OsStr, Option<&'w OsStr>);

/// `None` if `word` is no option.
pub fn split_option(word: &OsStr) -> Option<Given<'_>> {
    let option = after(word, "--").or_else(|| after(word, "-"))?;
    let mut parts = option.as_bytes().splitn(2, |byte| *byte == b'=').map(OsStr::from_bytes);
    Some((parts.next()?, parts.next()))
}

pub fn option(name: &OsStr, value: &OsStr) -> OsString {
    OsString::from_iter(["-".as_ref(), name, "=".as_ref(), value])
}

/// Takes the `-chdir` options out of those before the subcommand, and returns the folder of the last.
///
/// Every CLI takes `-chdir=DIR`, and some take `--chdir` or the folder as the next word. To a
/// wrapper those may mean something else.
pub fn take_chdir(arguments: &mut Vec<OsString>, is_cli: bool) -> Option<PathBuf> {
    let (mut at, mut folder) = (0, None);
    while let Some(word) = arguments.get(at).filter(|word| is_option(word)) {
        let is_chdir = |name| name == "chdir" && (is_cli || after(word, "-chdir=").is_some());
        let (words, given) = match split_option(word).filter(|(name, _)| is_chdir(*name)) {
            Some((_, Some(value))) => (1, Some(value)),
            Some((_, None)) => (2, arguments.get(at + 1).map(OsString::as_os_str)),
            None => (0, None),
        };
        match given.filter(|given| !given.is_empty()).map(PathBuf::from) {
            Some(given) => folder = (arguments.drain(at..at + words), Some(given)).1,
            None => at += 1,
        }
    }
    folder
}

pub fn is_option(word: &OsStr) -> bool {
    after(word, "-").is_some()
}

pub fn after<'a>(word: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    word.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}

/// The words from the subcommand on, as the CLI sees them: `TF_CLI_ARGS_<subcommand>` and then
/// `TF_CLI_ARGS` come straight after the subcommand, or first if there is none.
pub fn with_environment(
    arguments: &[OsString],
    variable: impl Fn(&str) -> Option<OsString>,
) -> Vec<OsString> {
    let before_subcommand = |word: &OsString| word.is_empty() || is_option(word);
    let mut typed = arguments.iter().cloned().skip_while(before_subcommand).peekable();
    let mut words = Vec::from_iter(typed.next());
    if words.first().is_some_and(|first| first == "providers" || first == "state") {
        words.extend(typed.next_if(|word| !is_option(word)));
    }
    let suffix = words.join("_".as_ref()).to_string_lossy().replace('-', "_");
    for name in [format!("{ADDED_ARGUMENTS}_{suffix}").as_str(), ADDED_ARGUMENTS] {
        words.extend(split(&variable(name).unwrap_or_default()));
    }
    words.into_iter().chain(typed).skip_while(before_subcommand).collect()
}

/// Splits at blanks, honouring quotes and backslashes and expanding nothing.
///
/// This is the CLI's way and not a shell's: `#` starts no comment, and a carriage return is a blank.
pub fn split(text: &OsStr) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.as_bytes().iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (byte, quote) {
            (b'\\', None | Some(b'"')) => word.extend(bytes.next()),
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

/// The text that [`split`] makes `words` of.
pub fn join(words: &[OsString]) -> OsString {
    let mut text = Vec::new();
    for word in words {
        let escaped = word.as_bytes().iter().flat_map(|byte| match byte {
            b'"' | b'\\' => vec![b'\\', *byte],
            _ => vec![*byte],
        });
        text.extend([b'"'].into_iter().chain(escaped).chain(*b"\" "));
    }
    OsString::from_vec(text)
}
