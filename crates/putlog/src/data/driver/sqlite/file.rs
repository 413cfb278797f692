//! What the file system says about a database.
//!
//! Nothing here opens the file: closing it again would drop every lock that this process holds on it.

use std::{
    fs::Metadata,
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

/// The longest tick of the clock that a kernel stamps files with, twice over.
const TICK: Duration = Duration::from_millis(20);

/// A database file, by its real path, beside which SQLite keeps the `-wal` and `-shm` files.
pub(super) struct File {
    pub path: PathBuf,
    wal: PathBuf,
    shm: PathBuf,
}

/// One version of a file. SQLite itself sees only the changes that another SQLite makes, and so misses a `cp`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    inode: u64,
    pub length: u64,
    changed: SystemTime,
}

impl File {
    pub fn at(path: &Path) -> io::Result<Self> {
        let path = if cfg!(unix) { path.canonicalize()? } else { path.to_owned() };
        let beside = |suffix: &str| {
            let mut name = path.clone().into_os_string();
            name.push(suffix);
            PathBuf::from(name)
        };
        Ok(Self { wal: beside("-wal"), shm: beside("-shm"), path })
    }

    pub fn has_wal_files(&self) -> bool {
        self.wal.exists() && self.shm.exists()
    }

    /// Whether there may be commits that the file itself does not hold yet.
    pub fn has_wal_content(&self) -> bool {
        self.wal.metadata().is_ok_and(|wal| wal.len() > 0)
    }

    /// Whether SQLite could leave `-wal` and `-shm` files that the file's owner can't write.
    pub fn could_lock_owner_out(&self) -> bool {
        #[cfg(unix)]
        {
            let is_writable = |folder| rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok();
            !self.is_own() && self.path.parent().is_some_and(is_writable)
        }
        #[cfg(not(unix))]
        false
    }

    /// Whether the `-wal` and `-shm` files that SQLite would create belong to the file's owner. Root gives them away.
    pub fn is_own(&self) -> bool {
        #[cfg(unix)]
        {
            let user = rustix::process::geteuid();
            let owner = self.path.metadata().map(|file| std::os::unix::fs::MetadataExt::uid(&file));
            user.is_root() || owner.is_ok_and(|owner| owner == user.as_raw())
        }
        #[cfg(not(unix))]
        true
    }
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        let file = path.metadata()?;
        let (inode, changed) = identity(&file)?;
        Ok(Self { inode, length: file.len(), changed })
    }

    /// Whether the next change is sure to give another stamp.
    pub fn is_settled(&self) -> bool {
        !self.changed.elapsed().is_ok_and(|age| age < TICK)
    }
}

/// The time is that of the inode, which `cp -p` can't set back.
#[cfg(unix)]
fn identity(file: &Metadata) -> io::Result<(u64, SystemTime)> {
    use std::os::unix::fs::MetadataExt;
    let since_epoch = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    Ok((file.ino(), SystemTime::UNIX_EPOCH + since_epoch))
}

/// Here an open file can't be replaced, only overwritten.
#[cfg(not(unix))]
fn identity(file: &Metadata) -> io::Result<(u64, SystemTime)> {
    Ok((0, file.modified()?))
}
