//! Compiled programs and measured rates on disk. An entry is a header with the format's version, a checksum, and the
//! bytes.

use std::io::Write;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

const HEADER: &[u8] = b"tephrite-program 1\n";

/// The file for one program. The cache only saves time, so no failure here is an error.
pub(super) struct Entry(Option<PathBuf>);

impl Entry {
    /// `key` holds everything that the binary depends on.
    pub fn for_key(key: &[&str]) -> Self {
        let digest = key
            .iter()
            .fold(Sha256::new(), |hash, part| hash.chain_update(part.len().to_le_bytes()).chain_update(part));
        Self(directory().map(|directory| directory.join(format!("{:x}.bin", digest.finalize()))))
    }

    /// The binary, unless the entry is missing or damaged.
    pub fn load(&self) -> Option<Vec<u8>> {
        let stored = std::fs::read(self.0.as_ref()?).ok()?;
        let (checksum, binary) = stored.strip_prefix(HEADER)?.split_at_checked(Sha256::output_size())?;
        (Sha256::digest(binary)[..] == *checksum).then(|| binary.to_vec())
    }

    /// Writes under another name and renames, so that no reader sees half an entry.
    pub fn store(&self, binary: &[u8]) {
        let Some((path, directory)) = self.0.as_ref().and_then(|path| Some((path, path.parent()?))) else {
            return;
        };
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(directory)?;
            let mut builder = tempfile::Builder::new();
            // As for any other file, the umask decides who may read it: root warms caches for others.
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            let mut file = builder.tempfile_in(directory)?;
            file.write_all(&[HEADER, &Sha256::digest(binary)[..], binary].concat())?;
            file.persist(path)?;
            Ok(())
        };
        if let Err(error) = write() {
            crate::notice!("cannot cache compiled kernels in {}: {}", directory.display(), error.kind());
        }
    }
}

/// The folder that the user has chosen.
pub(super) fn named_directory() -> Option<PathBuf> {
    std::env::var_os("TEPHRITE_CACHE_DIR").filter(|directory| !directory.is_empty()).map(PathBuf::from)
}

fn directory() -> Option<PathBuf> {
    named_directory().or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("tephrite")))
}
