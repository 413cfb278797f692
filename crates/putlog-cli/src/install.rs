use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use clap::Args;
use putlog::page::RUNTIME;

use crate::{failure::Failure, output};

#[derive(Args)]
pub struct Install {
    /// The folder of the application's assets, which gets putlog.js
    dir: PathBuf,
}

impl Install {
    pub fn run(self) -> Result<(), Failure> {
        let file = self.dir.join("putlog.js");
        let outcome = fs::create_dir_all(&self.dir).and_then(|()| install(&file));
        let outcome = outcome.map_err(|cause| Failure::Fault(format!("can't install {}: {cause}", file.display())))?;
        Ok(output::print(&format!("{} {outcome}", file.display()))?)
    }
}

fn install(file: &Path) -> io::Result<&'static str> {
    match File::create_new(file) {
        Ok(mut new) => new.write_all(RUNTIME.as_bytes()).map(|()| "is installed"),
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(cause),
        Err(_) if fs::read(file)? == RUNTIME.as_bytes() => Ok("is up to date"),
        Err(_) => {
            Err(io::Error::other("a different file is there, and was left as it is. To replace it, delete it first"))
        }
    }
}
