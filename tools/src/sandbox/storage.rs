//! Keeping the chain between commands: a file that grows by one line of JSON for each block.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tool_runtime::ToolError;

use super::ledger::Ledger;

/// The first line is this, then the instance's number.
const FORMAT: &str = "tools sandbox v1 ";
const TITLE_LEN: usize = FORMAT.len() + "0123456789abcdef\n".len();

pub(super) struct Storage {
    /// Random, so that what was recorded about a deleted sandbox is never applied to a new one.
    pub instance: u64,
    ledger: Ledger,
    log: Option<Log>,
}

struct Log {
    path: PathBuf,
    file: File,
    /// The bytes of the file that the ledger reflects.
    loaded: u64,
}

impl Storage {
    pub fn memory(ledger: Ledger) -> Self {
        Self {
            instance: RandomState::new().hash_one(()),
            ledger,
            log: None,
        }
    }

    pub fn file(
        path: PathBuf,
        genesis: impl FnOnce() -> Result<Ledger, ToolError>,
    ) -> Result<Self, ToolError> {
        tool_runtime::secrets::hide_file(&path);
        let open = || {
            if !path.exists() {
                create(&path, &Self::memory(genesis().map_err(io::Error::other)?))?;
            }
            let mut file = File::options().read(true).append(true).open(&path)?;
            let mut title = [0; TITLE_LEN];
            let instance = file.read_exact(&mut title).ok().and_then(|()| {
                let digits = str::from_utf8(&title).ok()?.strip_prefix(FORMAT)?;
                u64::from_str_radix(digits.trim_end(), 16).ok()
            });
            let instance =
                instance.ok_or_else(|| io::Error::other("it is not a sandbox of this version"))?;
            Ok((instance, file, title.len() as u64))
        };
        let (instance, file, loaded) = open().map_err(|error| failure(&path, &error))?;
        Ok(Self {
            instance,
            ledger: Ledger::default(),
            log: Some(Log { path, file, loaded }),
        })
    }

    /// Runs `work` on the newest state, while no other process can add to it.
    pub fn access<T>(&mut self, work: impl FnOnce(&mut Ledger) -> T) -> Result<T, ToolError> {
        let Some(log) = &mut self.log else {
            return Ok(work(&mut self.ledger));
        };
        let outcome = log.file.lock().and_then(|()| {
            log.load(&mut self.ledger)?;
            let saved = self.ledger.blocks.len();
            let result = work(&mut self.ledger);
            let lines = lines(&self.ledger, saved)?;
            log.file.write_all(&lines)?;
            log.loaded += lines.len() as u64;
            Ok(result)
        });
        if outcome.is_err() {
            // The ledger may be ahead of the file now, so it starts again from there.
            (self.ledger, log.loaded) = (Ledger::default(), TITLE_LEN as u64);
        }
        log.file
            .unlock()
            .and(outcome)
            .map_err(|error| failure(&log.path, &error))
    }
}

impl Log {
    fn load(&mut self, ledger: &mut Ledger) -> io::Result<()> {
        let mut added = Vec::new();
        self.file.seek(SeekFrom::Start(self.loaded))?;
        self.file.read_to_end(&mut added)?;
        for line in added.split_inclusive(|&byte| byte == b'\n') {
            if !line.ends_with(b"\n") {
                // A process died while writing this block, so it never told anyone of it.
                File::options()
                    .write(true)
                    .open(&self.path)?
                    .set_len(self.loaded)?;
                break;
            }
            ledger.push(serde_json::from_slice(line)?);
            self.loaded += line.len() as u64;
        }
        if ledger.blocks.is_empty() {
            Err(io::Error::other("it has no blocks"))
        } else {
            Ok(())
        }
    }
}

/// The file appears whole or not at all. Of two processes that race, the first wins.
fn create(path: &Path, storage: &Storage) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let draft = path.with_extension(format!("{:x}", storage.instance));
    let title = format!("{FORMAT}{:016x}\n", storage.instance);
    fs::write(
        &draft,
        [title.into_bytes(), lines(&storage.ledger, 0)?].concat(),
    )?;
    let linked = fs::hard_link(&draft, path);
    fs::remove_file(draft)?;
    if path.exists() { Ok(()) } else { linked }
}

fn lines(ledger: &Ledger, from_block: usize) -> io::Result<Vec<u8>> {
    let mut lines = Vec::new();
    for block in &ledger.blocks[from_block..] {
        serde_json::to_writer(&mut lines, block)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

fn failure(path: &Path, error: &io::Error) -> ToolError {
    ToolError::failed(format!(
        "cannot use the sandbox in {}: {error}. Deleting the file starts a new one",
        path.display()
    ))
}
