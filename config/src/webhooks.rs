//! The `[[webhook]]` and `[heartbeat]` sections: whom the service calls.

use std::path::Path;

use roundtable_connectors::webhook::{Address, Selection, SigningKey, Topic};
use roundtable_ontology::{Alarm, Area, LabelTree, Name, Severity, Span};
use serde::Deserialize;
use toml::Spanned;

use crate::document::Document;
use crate::fault::{Fault, Place};
use crate::{SecretSource, labels};

/// Each one is a task and a connection.
const MAX_WEBHOOKS: usize = 100;

/// One receiver of signed messages.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Webhook {
    /// What its place in the outbox is kept under.
    pub name: Name,
    /// What it is sent.
    pub selection: Selection,
    /// How long it has to answer.
    pub timeout: Span,
    /// How long a message is tried.
    pub give_up_after: Span,
    url: UrlSource,
    secret: SecretSource,
}

/// An outside monitor, which raises its own alarm when the calls stop.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Heartbeat {
    /// How often it is called.
    pub every: Span,
    url: UrlSource,
}

/// Many services put a token into the address, so that can be kept like a secret.
#[derive(Clone, Debug)]
enum UrlSource {
    Given(Address),
    Kept(SecretSource),
}

impl Webhook {
    /// Reads its address and its key from where they are kept. The error says what to mend.
    pub fn credentials(&self) -> Result<(Address, SigningKey), String> {
        let key = || self.secret.read()?.expose().parse::<SigningKey>().map_err(|error| error.to_string());
        let both = self.url.read().and_then(|address| Ok((address, key()?)));
        both.map_err(|cause| format!("the webhook `{}`: {cause}", self.name))
    }
}

impl Heartbeat {
    /// Reads its address from where it is kept. The error says what to mend.
    pub fn address(&self) -> Result<Address, String> {
        self.url.read().map_err(|cause| format!("the heartbeat: {cause}"))
    }
}

impl UrlSource {
    fn of(
        url: Spanned<toml::Value>,
        folder: &Path,
        document: &Document,
        faults: &mut Vec<Fault>,
    ) -> Option<Self> {
        let place = Place { text: "(not shown)".to_owned(), ..document.place(url.span()) };
        let source = match url.into_inner() {
            toml::Value::String(text) => {
                text.parse::<Address>().map(Self::Given).map_err(|error| error.to_string())
            }
            kept => SecretSource::deserialize(kept)
                .map(|secret| Self::Kept(located(secret, folder)))
                .map_err(|_| {
                    r#"`url` must be an address in quotes, { env = "NAME" } or { file = "PATH" }"#.to_owned()
                }),
        };
        source.map_err(|message| faults.push(Fault::at(Some(&place), message))).ok()
    }

    fn read(&self) -> Result<Address, String> {
        match self {
            Self::Given(address) => Ok(address.clone()),
            Self::Kept(secret) => {
                secret.read()?.expose().parse::<Address>().map_err(|error| error.to_string())
            }
        }
    }
}

fn located(mut secret: SecretSource, folder: &Path) -> SecretSource {
    secret.locate(folder);
    secret
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WebhookSection {
    name: Spanned<String>,
    url: Spanned<toml::Value>,
    secret: SecretSource,
    kinds: Option<Vec<Topic>>,
    #[serde(default)]
    labels: Vec<Spanned<String>>,
    min_severity: Option<Severity>,
    #[serde(default)]
    only_paging: bool,
    #[serde(default)]
    only_approved: bool,
    area: Option<Area>,
    timeout: Option<Span>,
    give_up_after: Option<Span>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HeartbeatSection {
    url: Spanned<toml::Value>,
    every: Option<Span>,
}

/// The sections as far as they can be checked without the labels.
#[derive(Debug, Default)]
pub(crate) struct CallsPlan {
    /// Each with the labels that it names.
    webhooks: Vec<(Webhook, Vec<(Name, Place)>)>,
    heartbeat: Option<Heartbeat>,
}

impl CallsPlan {
    pub(crate) fn of(
        webhooks: Vec<WebhookSection>,
        heartbeat: Option<HeartbeatSection>,
        folder: &Path,
        document: &Document,
        faults: &mut Vec<Fault>,
    ) -> Self {
        let mut plan = Self::default();
        for section in webhooks {
            plan.add(section, folder, document, faults);
        }
        if let Some(HeartbeatSection { url, every }) = heartbeat {
            let every = every.unwrap_or(Span::minutes(1));
            if !(Span::seconds(1)..=Span::days(1)).contains(&every) {
                let place = document.place_of("heartbeat", "every");
                faults.push(Fault::at(place.as_ref(), "`every` must be from 1s to 1d"));
            }
            plan.heartbeat = UrlSource::of(url, folder, document, faults).map(|url| Heartbeat { every, url });
        }
        plan
    }

    fn add(&mut self, section: WebhookSection, folder: &Path, document: &Document, faults: &mut Vec<Fault>) {
        let name = Name::from(section.name.get_ref());
        let mut selection = Selection::default();
        let usual = if section.only_approved { vec![Topic::Alarm] } else { selection.topics };
        selection.topics = section.kinds.unwrap_or(usual);
        (selection.min_severity, selection.area) = (section.min_severity, section.area);
        (selection.only_paging, selection.only_approved) = (section.only_paging, section.only_approved);
        let timeout = section.timeout.unwrap_or(Span::seconds(15));
        let give_up_after = section.give_up_after.unwrap_or(Span::days(1));

        let is_public = selection.topics == [Topic::Alarm] && !selection.only_paging;
        let checks = [
            (
                !name.trim().is_empty() && !name.contains(char::is_control),
                "a webhook needs a name, with no control characters in it",
            ),
            (
                self.webhooks.iter().all(|(earlier, _)| earlier.name != name),
                "there is already a webhook of this name; give this one another",
            ),
            (self.webhooks.len() < MAX_WEBHOOKS, "there are too many webhooks; let a relay pass messages on"),
            (
                !selection.topics.is_empty(),
                "this webhook's `kinds` are empty; name some, or leave the key out",
            ),
            (
                is_public || !selection.only_approved,
                "a webhook with `only_approved` gets alarms as the public does; leave out `kinds` and `only_paging`",
            ),
            (
                (Span::seconds(1)..=Span::minutes(5)).contains(&timeout),
                "this webhook's `timeout` must be from 1s to 5m",
            ),
            (give_up_after <= Span::days(30), "this webhook's `give_up_after` must be at most 30d"),
        ];
        let unsound = checks.into_iter().filter(|&(sound, _)| !sound);
        faults.extend(unsound.map(|(_, message)| document.fault(section.name.span(), message)));

        let labels =
            section.labels.iter().map(|label| (label.get_ref().into(), document.place(label.span())));
        let Some(url) = UrlSource::of(section.url, folder, document, faults) else { return };
        let secret = located(section.secret, folder);
        self.webhooks
            .push((Webhook { name, selection, timeout, give_up_after, url, secret }, labels.collect()));
    }

    /// A label stands for itself and all its kinds.
    pub(crate) fn load(self, tree: &LabelTree, faults: &mut Vec<Fault>) -> (Vec<Webhook>, Option<Heartbeat>) {
        let complete = |(mut webhook, named): (Webhook, Vec<(Name, Place)>)| {
            for (name, place) in named {
                let selected = &mut webhook.selection.labels;
                match labels::find(&name, tree) {
                    Ok(general) => {
                        selected.extend(
                            tree.ids().filter(|&id| tree.is(id, general)).map(|id| tree.name(id).clone()),
                        );
                    }
                    Err(_) if name == Alarm::SOURCE_FAULT => selected.push(name),
                    Err(message) => faults.push(Fault::at(Some(&place), message)),
                }
            }
            webhook
        };
        (self.webhooks.into_iter().map(complete).collect(), self.heartbeat)
    }
}
