//! `roundtable classify`: what each post's text is about, as the posts agent reads it.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use roundtable_config::{Additions, Deployment};
use roundtable_isa::{Gist, Knowledge, Stance};
use roundtable_ontology::{Hearsay, Metres, Name, Post, Timestamp};
use serde_json::{Map, Value, json};

use crate::lines::Lines;
use crate::places::PlaceFlags;
use crate::warn::{self, warn};

/// So many bad lines are named on stderr. Each has its `error` in the output.
const MAX_NAMED: u64 = 10;

type Object = Map<String, Value>;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// JSON lines with `text`, gzipped or not; `-` for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Read with this deployment's labels, words, signatures and gazetteer
    #[arg(long, value_name = "DEPLOYMENT.toml")]
    deployment: Option<PathBuf>,
    #[command(flatten)]
    places: PlaceFlags,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let mut additions = Additions::default();
    (additions.gazetteer, additions.area) = (args.places.gazetteer, args.places.area);
    let deployment = Deployment::load(args.deployment.as_deref(), additions)?;
    warn::of_skipped(deployment.places().files());

    let file = if args.file == *"-" { "stdin".into() } else { args.file.to_string_lossy() };
    let unreadable = || format!("{file} cannot be read");
    let mut lines = Lines::open(&args.file).with_context(unreadable)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let (mut good, mut bad) = (0u64, 0u64);
    while let Some(line) = lines.next().with_context(unreadable)? {
        if line.text != Ok("") {
            let (mut post, fault) = match line.text.map_err(str::to_owned).and_then(parse) {
                Ok(post) => (post, None),
                Err(fault) => (Object::new(), Some(fault)),
            };
            let text = post.get("text").and_then(Value::as_str);
            let gist = text.map(|text| read(text, &deployment)).unwrap_or_default();
            let fault = fault.or_else(|| text.is_none().then(|| "it has no string `text`".to_owned()));
            describe(&mut post, &gist, deployment.knowledge());
            if let Some(fault) = fault {
                bad += 1;
                if bad <= MAX_NAMED {
                    warn(&format!("{file}:{}: {fault}", line.number));
                }
                add(&mut post, "error", fault.into());
            } else {
                good += 1;
            }
            write!(out, "{}", Value::Object(post))?;
        }
        writeln!(out)?;
        if lines.may_block() {
            out.flush()?;
        }
    }
    out.flush()?;
    ensure!(bad <= good, "most lines of {file} are no JSON objects with `text`");
    if bad > 0 {
        warn(&format!("{file}: lines that could not be classified: {bad}"));
    }
    Ok(())
}

fn parse(line: &str) -> Result<Object, String> {
    serde_json::from_str(line).map_err(|error| format!("it is no JSON object: {error}"))
}

fn read(text: &str, deployment: &Deployment) -> Gist {
    let Knowledge { lexicon, labels, .. } = deployment.knowledge();
    let mut gist = lexicon.read(text, labels);
    if let Some(gazetteer) = deployment.places().gazetteer()
        && gist.stance.is_some_and(Stance::is_witness)
    {
        let mut post = Post {
            time: Timestamp::MIN,
            id: Name::default(),
            author: Name::default(),
            text: text.to_owned(),
            point: None,
            radius: Metres(0.0),
            hearsay: None,
        };
        gazetteer.place(&mut post);
        if post.hearsay == Some(Hearsay::Elsewhere) {
            gist.stance = Some(Stance::Elsewhere);
        }
    }
    gist
}

fn describe(post: &mut Object, gist: &Gist, knowledge: &Knowledge) {
    let name = |label| knowledge.labels.name(label).as_str();
    add(post, "label", name(gist.label(knowledge)).into());
    add(post, "stance", json!(gist.stance));
    add(post, "topics", gist.topics.iter().copied().map(name).collect());
}

/// A field of the input that is in the way is kept as `input_…`, so that known labels can be compared.
fn add(post: &mut Object, key: &str, value: Value) {
    if let Some(given) = post.shift_remove(key) {
        post.insert(format!("input_{key}"), given);
    }
    post.insert(key.to_owned(), value);
}
