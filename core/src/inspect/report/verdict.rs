//! The sentence that sums up a value.

use alloc::format;
use alloc::string::String;

use super::finding::{Code, Finding, Severity};

/// The verdict on a value. If it has no error, `caveat` follows to say what was not checked.
pub(crate) fn verdict(
    noun: &str,
    summary: &str,
    findings: &[Finding],
    caveat: Option<&str>,
) -> String {
    let mut sentence = outcome(noun, summary, findings);
    if let Some(caveat) = caveat.filter(|_| !findings.iter().any(Finding::is_error)) {
        sentence.extend([" ", caveat]);
    }
    sentence
}

/// The outcome for a value that is called `noun`. `summary` is used if there are no `findings`,
/// and stands alone if there is no `noun` either.
fn outcome(noun: &str, summary: &str, findings: &[Finding]) -> String {
    let error = findings.iter().find(|finding| finding.is_error());
    let is_unchecked = |finding: &&Finding| {
        matches!(finding.code, Code::NotExamined | Code::UnsupportedMethod | Code::UnknownVersion)
    };
    let is_about_rows = |it: &&Finding| matches!(it.code, Code::BadRow | Code::ColumnMismatch);
    let worst = error
        .or(findings.iter().find(is_about_rows))
        .or(findings.iter().find(|finding| finding.code == Code::ServerException))
        .or(findings.iter().find(is_unchecked))
        .or(findings.first());
    let Some(finding @ Finding { code, message, severity, .. }) = worst else {
        return if noun.is_empty() {
            summary.into()
        } else {
            format!("This {noun} is valid: {summary}.")
        };
    };
    if noun.is_empty() {
        return message.clone();
    }
    let state = match (severity, code) {
        (Severity::Warning, _) if is_unchecked(&finding) => "was checked only in part:",
        (Severity::Warning, Code::ServerException | Code::BadRow | Code::ColumnMismatch) => {
            "is well framed, but"
        }
        (Severity::Warning, _) => "is valid, but",
        // The finding has the whole message, which may be very long.
        (_, Code::ServerException) => return format!("This {noun} holds a server's exception."),
        (_, Code::LimitExceeded | Code::UnknownVersion) => "was not read in full:",
        (_, Code::IncompletePaste) => "is incomplete:",
        _ => "is faulty:",
    };
    let mut clause = String::from(finding.headline());
    if let Some(initial) = clause.get_mut(..1) {
        initial.make_ascii_lowercase();
    }
    format!("This {noun} {state} {clause}")
}
