//! `putlog demo`: a sample help desk, with real rules and a few callers to try them with.

use std::{io, path::Path};

use axum::http::{header::AUTHORIZATION, request::Parts};
use clap::{Args, ValueEnum};
use putlog::{Caller, Putlog, SetupError, auth::Gate};

use crate::{
    connect::Credential,
    console::Sample,
    failure::Failure,
    logging::Logging,
    serve::{Server, Setup, Transport},
};

#[derive(Args)]
pub struct Demo {
    #[command(flatten)]
    transport: Transport,
    /// Whom to act for, where a request names nobody
    #[arg(long = "as", value_name = "NAME", default_value = "bram", ignore_case = true)]
    person: Person,
}

/// The sample callers, who are rows of `users`. Over HTTP, a name is its own bearer token.
#[derive(Clone, Copy, ValueEnum)]
pub enum Person {
    /// an agent at Harbour Cycles
    Ada,
    /// an administrator at Harbour Cycles
    Bram,
    /// an agent at Fernhill Audio
    Dev,
}

impl Person {
    pub fn caller(self) -> Caller {
        let (id, role, account) = match self {
            Self::Ada => (1, "agent", 1),
            Self::Bram => (2, "admin", 1),
            Self::Dev => (4, "agent", 2),
        };
        Caller::new(id).role(role).with("account_id", account)
    }

    fn sample(self) -> Sample {
        let value = self.to_possible_value().expect("no person is skipped");
        let about = value.get_help().expect("each person is described").to_string();
        Sample { name: value.get_name().to_owned(), about, caller: self.caller() }
    }

    fn describe(self) -> String {
        let Sample { name, about, .. } = self.sample();
        format!("{name}, {about}")
    }

    /// Whom a request names, or else `self`.
    fn or_named(self, request: &Parts) -> Option<Self> {
        let Some(header) = request.headers.get(AUTHORIZATION) else { return Some(self) };
        Self::from_str(header.to_str().ok()?.split_whitespace().last()?, true).ok()
    }
}

impl Demo {
    pub async fn run(self, logging: &Logging) -> Result<(), Failure> {
        self.transport.require_loopback("the demo")?;
        let folder = tempfile::Builder::new().prefix("putlog-demo-").tempdir()?;
        let database = folder.path().join("helpdesk.sqlite");
        rusqlite::Connection::open(&database)
            .and_then(|connection| connection.execute_batch(include_str!("helpdesk.sql")))
            .map_err(io::Error::other)?;
        let desk = Desk { database: &database, person: self.person };
        Server::run(&desk, &self.transport, self.person.caller(), logging).await
    }
}

struct Desk<'a> {
    database: &'a Path,
    person: Person,
}

impl Setup for Desk<'_> {
    fn settings(&self) -> Result<Putlog, SetupError> {
        Ok(Putlog::from_toml(include_str!("putlog.toml"))?.database(self.database))
    }

    fn gate(&self, settings: &Putlog) -> Result<(Gate, Credential), SetupError> {
        let person = self.person;
        let identify = move |request: Parts| std::future::ready(person.or_named(&request).map(Person::caller));
        Ok((settings.gate_with(identify)?, Credential::None))
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = vec![
            format!("This is a sample help desk. You act as {}.", self.person.describe()),
            "Each caller gets other tools, rows and columns. Switch in the console, with --as NAME, or with NAME as the bearer token:"
                .to_owned(),
        ];
        notes.extend(Person::value_variants().iter().map(|person| format!("  {}", person.describe())));
        notes
    }

    fn samples(&self) -> Vec<Sample> {
        Person::value_variants().iter().map(|person| person.sample()).collect()
    }
}
