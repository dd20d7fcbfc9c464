//! Writing a file loses nothing.

use std::fs;
use std::path::Path;

use fitwright_core::ErrorKind::{Io, Other};
use fitwright_core::{Result, bail, check_writable, write_atomically};

use crate::assert_refused;

fn write(path: &Path) -> Result<()> {
    write_atomically(path, |file| Ok(file.write_all(b"new")?))
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("out.csv");
    fs::write(&path, "old")?;
    let failed = write_atomically(&path, |file| {
        file.write_all(&[b'x'; 100_000])?;
        bail!(Other, "halfway")
    });
    assert_refused(failed, Other, &["halfway"]);
    assert_eq!((fs::read_to_string(&path)?, folder.path().read_dir()?.count()), ("old".into(), 1));
    Ok(())
}

#[test]
fn what_cannot_be_written_is_known_first_and_checking_changes_nothing() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (kept, locked) = (folder.path().join("kept"), folder.path().join("locked"));
    fs::write(&kept, "old")?;
    fs::write(&locked, "old")?;
    let mut permissions = fs::metadata(&locked)?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&locked, permissions)?;
    for attempt in [check_writable, write] {
        assert_refused(attempt(&locked), Io, &["locked", "read-only"]);
        assert_refused(attempt(folder.path()), Io, &["is a folder"]);
        assert_refused(attempt(&folder.path().join("no/file")), Io, &["folder does not exist"]);
    }
    check_writable(&kept)?;
    check_writable(&folder.path().join("fresh"))?;
    assert_eq!([fs::read(kept)?, fs::read(locked)?], [b"old"; 2]);
    assert_eq!(folder.path().read_dir()?.count(), 2);
    Ok(())
}

#[cfg(unix)]
#[test]
fn links_modes_and_owners_are_kept() -> Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
    let folder = tempfile::tempdir()?;
    let [link, target, circle] = ["link", "target", "circle"].map(|name| folder.path().join(name));
    symlink("target", &link)?;
    write(&link)?;
    assert!(link.is_symlink() && fs::read(&target)? == b"new");

    fs::set_permissions(&target, fs::Permissions::from_mode(0o640))?;
    // Only root can give the file away; for anyone else it stays their own.
    _ = chown(&target, Some(1234), Some(5678));
    let facts = || fs::metadata(&target).map(|found| (found.mode(), found.uid(), found.gid()));
    let before = facts()?;
    write(&link)?;
    assert!(link.is_symlink() && facts()? == before);

    symlink("circle", &circle)?;
    assert_refused(write(&circle), Io, &["circle"]);
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn a_descriptor_is_appended_to_and_a_full_device_is_named() -> Result<()> {
    use std::os::fd::AsRawFd;
    let folder = tempfile::tempdir()?;
    let log = folder.path().join("log");
    fs::write(&log, "old ")?;
    let open = fs::File::options().append(true).open(&log)?;
    write(Path::new(&format!("/dev/fd/{}", open.as_raw_fd())))?;
    assert_eq!(fs::read(log)?, b"old new");

    let much = write_atomically(Path::new("/dev/full"), |file| Ok(file.write_all(&[0; 1 << 17])?));
    assert_refused(much, Io, &["cannot write /dev/full", "space"]);
    Ok(())
}
