//! The workspace as a git repository that users' crates can depend on.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::shell;

/// The URL of a repository with one commit, of the files as they are now.
///
/// The same files give the same URL and commit, so the checks that use it share what they build.
pub(crate) fn url() -> Result<String> {
    let repository = shell::target().join("snapshot.git");
    if repository.exists() {
        fs::remove_dir_all(&repository)?;
    }
    shell::run(Command::new("git").args(["init", "--quiet", "--bare"]).arg(&repository))?;
    for arguments in [&["add", "--all"][..], &["commit", "--quiet", "--message=Snapshot"]] {
        let mut git = Command::new("git");
        git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|date| (date, "@0 +0000")));
        git.args(["-c", "user.name=xtask", "-c", "user.email=", "--work-tree=.", "--git-dir"]);
        shell::run(git.arg(&repository).args(arguments).current_dir(shell::root()))?;
    }
    Ok(format!("file://{}", repository.display()))
}
