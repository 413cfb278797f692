use std::{io, process::ExitCode};

use putlog::{Mistake, SetupError};

use crate::{logging::Logging, output};

/// Why a command ended badly.
pub enum Failure {
    /// The command line or the configuration is wrong. The exit status is 2.
    Mistakes(Vec<Mistake>),
    /// Something else went wrong. The exit status is 1.
    Fault(String),
    /// The command's own output says what went wrong. The exit status is 1.
    Printed,
}

impl Failure {
    pub fn report(self, logging: &Logging) -> ExitCode {
        let (messages, status) = match self {
            Self::Mistakes(mistakes) => (mistakes.iter().map(Mistake::to_string).collect(), 2),
            Self::Fault(message) => (vec![message], 1),
            Self::Printed => (Vec::new(), 1),
        };
        for message in messages {
            if logging.is_json() {
                logging.announce("ERROR", &message, serde_json::Map::new());
            } else {
                output::note(&format!("error: {message}"));
            }
        }
        ExitCode::from(status)
    }
}

impl From<Mistake> for Failure {
    fn from(mistake: Mistake) -> Self {
        Self::Mistakes(vec![mistake])
    }
}

impl From<SetupError> for Failure {
    fn from(error: SetupError) -> Self {
        match error {
            SetupError::Mistakes(mistakes) => Self::Mistakes(mistakes),
            other => Self::Fault(other.to_string()),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self::Fault(cause.to_string())
    }
}
