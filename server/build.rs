//! Bundles the dashboard in `web/` into `OUT_DIR/dist`, from where `src/dashboard` embeds it.
//!
//! All work happens on a copy in `OUT_DIR`, so the source tree stays clean. A machine that cannot install the
//! packages gets a warning and a service with only the plain pages. A fault in our own sources fails the build.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const LOCK_FILE: &str = "package-lock.json";
/// All of `web/` that bundling reads.
const INPUTS: [&str; 6] = ["src", "bundle.mjs", "tsconfig.json", "package.json", LOCK_FILE, ".npmrc"];
/// A copy of the lock file, written once its packages are installed and known to work.
const INSTALLED: &str = "node_modules/.installed";
const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo has not set OUT_DIR")?);
    let (work, dist) = (out.join("web"), out.join("dist"));
    for folder in [&work.join("src"), &dist] {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
    }
    for input in INPUTS {
        println!("cargo::rerun-if-changed=web/{input}");
        copy(&Path::new("web").join(input), &work.join(input))?;
    }

    if let Err(cause) = install(&work) {
        // Installing Node.js often changes PATH, and should then be enough to get the dashboard.
        println!("cargo::rerun-if-env-changed=PATH");
        println!(
            "cargo::warning=the dashboard is left out, and the service will show its plain pages: {cause}"
        );
        println!(
            "cargo::warning=it needs Node.js 20 or later with npm, and npm's registry. To try again, run \
             `cargo clean -p roundtable-server` with this build's profile, and build"
        );
        return Ok(());
    }
    if let Err(output) = run(Command::new("node").arg("bundle.mjs").arg(&dist).current_dir(&work)) {
        eprintln!("{output}");
        return Err("the dashboard's sources in server/web do not bundle".into());
    }
    Ok(())
}

/// Installs what bundling needs, unless it is there. The error is one line.
fn install(work: &Path) -> Result<(), String> {
    let first_lines = |output: String| output.lines().take(3).collect::<Vec<_>>().join("; ");
    let lock = fs::read(work.join(LOCK_FILE)).map_err(|error| error.to_string())?;
    if fs::read(work.join(INSTALLED)).ok().as_ref() != Some(&lock) {
        let arguments = ["ci", "--omit=dev", "--ignore-scripts", "--prefer-offline", "--loglevel=error"];
        run(Command::new(NPM).args(arguments).current_dir(work)).map_err(first_lines)?;
    }
    // Tells a Node.js that is gone or too old, or a platform that esbuild lacks, from a fault in our sources.
    let probe =
        "if (parseInt(process.versions.node) < 20) { console.error('Node.js is too old'); process.exit(1) }
                 require('esbuild').transformSync('')";
    run(Command::new("node").args(["-e", probe]).current_dir(work)).map_err(first_lines)?;
    fs::write(work.join(INSTALLED), lock).map_err(|error| error.to_string())
}

fn run(command: &mut Command) -> Result<(), String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| format!("{program} cannot be run: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("{program} has failed: {}", String::from_utf8_lossy(&output.stderr).trim()))
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        // Not `fs::copy`, which would carry over the read-only mode of a vendored source.
        return fs::write(to, fs::read(from)?);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))
    })
}
