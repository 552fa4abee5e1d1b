//! Shell completions. Making them builds every command, so a clash of arguments in any shows here.

use crate::folder::{Folder, assert_mentions};

#[test]
fn every_shell_is_told_of_all_commands_and_their_flags() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = folder.run(&format!("completions {shell}")).stdout;
        assert_mentions(&script, &["serve", "nats", "revoke", "password-file"]);
    }
    assert_mentions(&folder.refuse("completions csh"), &["bash"]);
}
