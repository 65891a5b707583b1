//! The state machine that takes one statement from its first request to its outcome.

use alloc::boxed::Box;
use alloc::string::String;
use core::mem;

use super::endpoint::{Dialect, Endpoint};
use super::event::{Event, HttpRequest, Input, Interruption, Summary};
use super::failure::Failure;
use super::head::Head;
use super::reply::{Expected, Outcome, ReplyDecoder};
use super::request::{self, Prepared};
use super::retry::{Attempt, Attempts, Effect, reworded};
use super::statement::{Kind, Statement};
use super::text::{excerpt, leading_number};
use crate::{Error, ErrorCode, Result};

const LAST_VERSION_WITHOUT_COMPRESSION: u32 = 18;
/// The most that is read of the reply to a probe or to `KILL QUERY`.
const MAX_OWN_REPLY_LEN: usize = 1 << 20;
/// UNKNOWN_SETTING, READONLY and SETTING_CONSTRAINT_VIOLATION.
const SETTING_REFUSED: [u32; 3] = [115, 164, 452];

/// One statement and its attempts. The [module's page](super) shows how to drive it.
#[derive(Debug)]
pub struct Call {
    endpoint: Endpoint,
    kind: Kind,
    writes: bool,
    statement: Prepared,
    attempts: Attempts,
    state: State,
    server_timezone: Option<String>,
}

#[derive(Debug)]
enum State {
    ReadyToSend(Purpose),
    AwaitingHead(Purpose),
    Receiving(Purpose, Box<ReplyDecoder>),
    ReadyToRetry { error: Error, delay_ms: u32 },
    Finished(Result<Summary>),
}

/// Why a request is sent.
#[derive(Debug)]
enum Purpose {
    Probe { hoped_for: Dialect },
    Statement(Dialect),
    Kill { then: Box<State> },
}

impl Call {
    /// `random` must be fresh for each call: the query id and the retry delays are made from it.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` for a statement, setting or parameter that cannot be sent as it is.
    pub fn new(endpoint: &Endpoint, statement: &Statement<'_>, random: [u8; 16]) -> Result<Self> {
        let random = u128::from_be_bytes(random);
        let writes = statement.writes();
        let effect = match statement.dedup_token {
            _ if !writes => Effect::Reads,
            Some(_) => Effect::WritesOnce,
            None => Effect::Writes,
        };
        Ok(Self {
            endpoint: endpoint.clone(),
            kind: statement.kind,
            writes,
            statement: Prepared::new(endpoint, statement, random)?,
            attempts: Attempts::new(effect, random),
            state: State::ReadyToSend(first_purpose(endpoint, statement.kind, writes)),
            server_timezone: None,
        })
    }

    /// What the host must do next. Once the call has ended, every answer is the same.
    ///
    /// # Errors
    ///
    /// The error with which the statement has failed for good. Also `INVALID_ARGUMENT` if the last
    /// event was a `Send` whose outcome the host has not reported.
    pub fn next_event(&mut self) -> Result<Event<'_>> {
        let rows_len = loop {
            match &mut self.state {
                State::ReadyToSend(_) => return Ok(Event::Send(self.send())),
                State::AwaitingHead(_) => return Err(out_of_turn("a reply's head or a failure")),
                State::Receiving(purpose, reply) => match reply.decode() {
                    0 if reply.outcome.is_none() => return Ok(Event::NeedData),
                    len @ 1.. if matches!(purpose, Purpose::Statement(_)) => break len,
                    _ => self.finish_reply(),
                },
                State::ReadyToRetry { error, delay_ms } => {
                    let event = Event::Retry { error: error.clone(), delay_ms: *delay_ms };
                    self.attempts.count = self.attempts.count.saturating_add(1);
                    let purpose = first_purpose(&self.endpoint, self.kind, self.writes);
                    self.state = State::ReadyToSend(purpose);
                    return Ok(event);
                }
                State::Finished(outcome) => return outcome.clone().map(Event::Done),
            }
        };
        let State::Receiving(_, reply) = &mut self.state else { unreachable!("rows need a reply") };
        Ok(Event::Rows(reply.take_rows(rows_len)))
    }

    /// Takes the host's answer to a `Send` or a `NeedData`.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` for an input out of turn, and `LIMIT_EXCEEDED` if memory runs out.
    pub fn receive(&mut self, input: Input<'_>) -> Result<()> {
        self.state = match (self.take_state(), input) {
            (State::AwaitingHead(purpose), Input::Head { status, headers }) => {
                let head = Head::new(status, headers);
                if matches!(purpose, Purpose::Statement(_)) {
                    self.server_timezone.clone_from(&head.timezone);
                }
                let refusal = self.other_format(&head, &purpose);
                let mut reply = ReplyDecoder::new(head, self.expected(&purpose))?;
                reply.outcome = refusal.map(Err);
                State::Receiving(purpose, Box::new(reply))
            }
            (State::AwaitingHead(purpose), Input::Failed { how, cause }) => {
                let attempt = Attempt {
                    failure: Failure::interrupted(how, cause),
                    has_delivered_rows: false,
                    may_be_running: how == Interruption::Lost,
                    retry_after_seconds: None,
                };
                self.after_failure(purpose, attempt)
            }
            (state, input) => {
                self.state = state;
                return self.receive_body(input);
            }
        };
        Ok(())
    }

    /// Ends the call early, or does nothing if it has ended.
    ///
    /// If a read may still be running, this returns the request that stops it. The host drops its
    /// connection, sends that request and ignores the reply. A write is left to finish.
    pub fn cancel(&mut self) -> Option<HttpRequest> {
        let may_be_running = match &self.state {
            State::Finished(_) => return None,
            State::Receiving(Purpose::Statement(_), reply) => !reply.is_complete(),
            State::AwaitingHead(purpose) | State::Receiving(purpose, _) => {
                !matches!(purpose, Purpose::Probe { .. })
            }
            State::ReadyToSend(purpose) => matches!(purpose, Purpose::Kill { .. }),
            State::ReadyToRetry { .. } => false,
        };
        self.state = State::Finished(Err(Error::invalid_argument("the call was cancelled")));
        (may_be_running && !self.writes).then(|| self.statement.kill(&self.endpoint))
    }

    /// The result of a [`Kind::Query`] once more, from its `Rows` event until the next event. A
    /// host with an event loop copies it from here a piece at a time.
    pub fn result(&self) -> &[u8] {
        match &self.state {
            State::Receiving(_, reply) if self.kind == Kind::Query => reply.delivered(),
            _ => &[],
        }
    }

    /// The time zone of the statement's session. It is known before the first rows.
    pub fn server_timezone(&self) -> Option<&str> {
        self.server_timezone.as_deref()
    }

    fn send(&mut self) -> HttpRequest {
        let State::ReadyToSend(purpose) = self.take_state() else {
            unreachable!("the caller has matched the state")
        };
        let request = match purpose {
            Purpose::Probe { hoped_for } => request::probe(&self.endpoint, hoped_for),
            Purpose::Statement(dialect) => self.statement.request(&self.endpoint, dialect),
            Purpose::Kill { .. } => self.statement.kill(&self.endpoint),
        };
        self.state = State::AwaitingHead(purpose);
        request
    }

    fn expected(&self, purpose: &Purpose) -> Expected {
        let &Purpose::Statement(dialect) = purpose else {
            return Expected {
                kind: Kind::Query,
                is_compressed: false,
                may_have_error_as_row: true,
                max_output: MAX_OWN_REPLY_LEN,
            };
        };
        Expected {
            kind: self.kind,
            is_compressed: dialect != Dialect::Plain,
            may_have_error_as_row: dialect != Dialect::BlocksAndSeparateErrors
                || self.statement.may_ask_for_errors_as_rows,
            max_output: self.endpoint.0.max_output,
        }
    }

    /// Refuses a result that should be Native and is not. Its bytes would not always tell: `FORMAT
    /// Null`, and zeros in RowBinary, read as a result without rows.
    fn other_format(&self, head: &Head, purpose: &Purpose) -> Option<Failure> {
        let needs_native = self.statement.needs_native && matches!(purpose, Purpose::Statement(_));
        let format = head.format.as_ref().filter(|_| needs_native && head.announces_result())?;
        (!format.eq_ignore_ascii_case("Native")).then(|| Failure {
            error: Error::invalid_argument(format_args!(
                "rows are read as Native: remove FORMAT {} from the query",
                excerpt(format.as_bytes())
            )),
            is_retryable: false,
            // A read may still be running, and is then stopped.
            is_ambiguous: !self.writes,
        })
    }

    fn receive_body(&mut self, input: Input<'_>) -> Result<()> {
        let reply = match &mut self.state {
            State::Receiving(_, reply) if !reply.has_ended() => reply,
            State::AwaitingHead(_) => return Err(out_of_turn("a reply's head or a failure")),
            _ => return Err(out_of_turn("to be asked for its next event")),
        };
        match input {
            Input::Head { .. } => return Err(out_of_turn("the rest of the reply")),
            Input::Data(chunk) => reply.feed(chunk)?,
            Input::End => reply.end(Ok(())),
            // The request has arrived, whatever the host thinks.
            Input::Failed { cause, .. } => {
                reply.end(Err(Failure::interrupted(Interruption::Lost, cause)));
            }
        }
        Ok(())
    }

    /// Moves on from a reply whose outcome is known.
    fn finish_reply(&mut self) {
        let State::Receiving(purpose, mut reply) = self.take_state() else {
            unreachable!("the caller has matched the state")
        };
        let failure = match (reply.outcome.take(), &purpose) {
            (Some(Err(failure)), _) => Some(failure),
            (_, &Purpose::Probe { hoped_for }) => {
                self.learn_dialect(reply.pending(), hoped_for).err()
            }
            _ => None,
        };
        self.state = match (failure, purpose) {
            (_, Purpose::Kill { then }) => *then,
            (None, Purpose::Probe { .. }) if self.kind != Kind::Ping => {
                State::ReadyToSend(first_purpose(&self.endpoint, self.kind, self.writes))
            }
            (None, _) => State::Finished(Ok(Summary {
                attempts: self.attempts.count,
                query_id: self.statement.query_id.clone(),
                written_rows: reply.head.written_rows,
            })),
            (Some(failure), purpose) => {
                let has_server_finished = failure.error.server_code().is_some()
                    || reply.head.status == 200 && reply.is_complete();
                let attempt = Attempt {
                    may_be_running: failure.is_ambiguous && !has_server_finished,
                    failure,
                    has_delivered_rows: reply.has_delivered,
                    retry_after_seconds: reply.head.retry_after_seconds,
                };
                self.after_failure(purpose, attempt)
            }
        };
    }

    fn learn_dialect(&self, version: &[u8], hoped_for: Dialect) -> Outcome {
        // The user's profile may force a format that puts quotes or a heading first.
        let numbers = version.split(|byte| !byte.is_ascii_digit() && *byte != b'.');
        let mut numbers = numbers.filter_map(leading_number);
        let Some((major, _)) = numbers.find(|(_, rest)| rest.starts_with(b".")) else {
            let found = excerpt(version);
            let message = format_args!("expected ClickHouse's version, found \"{found}\"");
            return Err(Failure::unreadable(Error::new(ErrorCode::ServerError, message)));
        };
        // A ping tries out no setting, so it learns too little.
        if self.kind != Kind::Ping {
            let is_old = major <= LAST_VERSION_WITHOUT_COMPRESSION;
            self.endpoint.set_dialect(if is_old { Dialect::Plain } else { hoped_for });
        }
        Ok(())
    }

    fn after_failure(&mut self, purpose: Purpose, mut attempt: Attempt) -> State {
        let server_code = attempt.failure.error.server_code();
        match purpose {
            // A user without the right to kill a query can do nothing more about it.
            Purpose::Kill { then } => return *then,
            Purpose::Probe { hoped_for: Dialect::BlocksAndSeparateErrors }
                if server_code.is_some_and(|code| SETTING_REFUSED.contains(&code)) =>
            {
                return State::ReadyToSend(Purpose::Probe { hoped_for: Dialect::Blocks });
            }
            Purpose::Probe { .. } => {
                attempt.may_be_running = false;
                attempt.failure.is_retryable &= self.kind != Kind::Ping;
            }
            Purpose::Statement(_) => {
                self.attempts.recognise_collision(&mut attempt, self.statement.is_query_id_random);
            }
        }
        let cause = &attempt.failure.error;
        let message = self.endpoint.0.credentials.redact(cause.message());
        let cause = reworded(cause, cause.code(), &message);
        let next = match self.attempts.retry_delay(&attempt, &self.endpoint) {
            Some(delay_ms) => State::ReadyToRetry { error: self.labelled(cause), delay_ms },
            None => State::Finished(Err(self.labelled(self.attempts.final_error(&cause)))),
        };
        if attempt.may_be_running && !self.writes {
            State::ReadyToSend(Purpose::Kill { then: Box::new(next) })
        } else {
            next
        }
    }

    fn labelled(&self, error: Error) -> Error {
        error.with_attempts(self.attempts.count).with_query_id(&self.statement.query_id)
    }

    /// The caller must put a state back. The stand-in is cheap to make and to drop.
    fn take_state(&mut self) -> State {
        mem::replace(&mut self.state, State::AwaitingHead(Purpose::Statement(Dialect::Plain)))
    }
}

/// The request with which an attempt starts. Only a read needs to know the server.
fn first_purpose(endpoint: &Endpoint, kind: Kind, writes: bool) -> Purpose {
    match endpoint.dialect() {
        _ if kind == Kind::Ping => Purpose::Probe { hoped_for: Dialect::Plain },
        _ if writes => Purpose::Statement(Dialect::Plain),
        Some(dialect) => Purpose::Statement(dialect),
        None => Purpose::Probe { hoped_for: Dialect::BlocksAndSeparateErrors },
    }
}

fn out_of_turn(expected: &str) -> Error {
    Error::invalid_argument(format_args!("the call expects {expected}"))
}
