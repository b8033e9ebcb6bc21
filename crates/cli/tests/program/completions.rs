//! The scripts of `tephrite completions`.

use std::process::Command;

use crate::support::Folder;

/// What bash offers for the last word of a line.
fn offers(line: &str) -> String {
    let script = Folder::with(&[]).run("completions bash").output().to_owned();
    let ask = r#"eval "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                 _tephrite tephrite "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}""#;
    let output = Command::new("bash").args(["-c", ask, &script]).args(line.split(' ')).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
fn bash_completes_commands_flags_values_and_addas_options() {
    assert_eq!(offers("tephrite so"), "solve");
    assert_eq!(offers("tephrite solve a.mtx --ref"), "--refine");
    assert_eq!(offers("tephrite solve a.mtx --method c"), "cholesky");
    assert_eq!(offers("tephrite bench getrf-"), "getrf-batched");
    assert_eq!(offers("tephrite dda -grid 8 -sh"), "-shape");
}

#[test]
fn other_shells_get_their_own_scripts() {
    let folder = Folder::with(&[]);
    for (shell, mark) in
        [("zsh", "#compdef tephrite"), ("fish", "complete -c tephrite"), ("powershell", "Register-")]
    {
        let run = folder.run(&format!("completions {shell}"));
        assert!(run.output().contains(mark) && run.stdout.contains("device-memory"), "{shell}");
    }
    assert_eq!(folder.run("completions csh").code, Some(2));
}
