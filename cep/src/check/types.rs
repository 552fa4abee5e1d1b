//! The table of event types: as declared, and as they grow with each rule that emits them.

use roundtable_ontology::{Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checked, Report};
use crate::event::{Attribute, EventType, TypeId};
use crate::plan::Field;
use crate::syntax::Mistake;
use crate::syntax::ast::{self, Word};
use crate::value::Type;

/// What these mean in an event's JSON is fixed.
const RESERVED: [&str; 5] = ["type", "time", "probability", "retracted", "derived"];
const VALUE_TYPES: [&str; 10] =
    ["int", "real", "bool", "text", "label", "time", "duration", "distance", "area", "interval"];

#[derive(Default)]
pub(super) struct Types {
    list: Vec<EventType>,
    ids: FxHashMap<Name, TypeId>,
    /// For each declared type, how many of its first attributes the declaration gives.
    declared: Vec<usize>,
    /// The types that some rule has added to.
    emitted: FxHashSet<TypeId>,
    doubtful: FxHashSet<Name>,
}

impl std::ops::Index<TypeId> for Types {
    type Output = EventType;

    fn index(&self, kind: TypeId) -> &EventType {
        &self.list[kind]
    }
}

impl Types {
    /// The declared types, and an empty one for each other that a rule emits.
    pub(super) fn new(all: &ast::Declarations, report: &mut Report) -> Self {
        let mut types = Self { doubtful: all.doubtful.iter().cloned().collect(), ..Self::default() };
        for event in &all.events {
            types.declare(event, report);
        }
        for name in all.rules.iter().filter_map(|rule| Some(&rule.emit.as_ref()?.record.kind)) {
            match types.ids.get(&name.text) {
                None => _ = types.insert(name, false, None),
                Some(&kind) if types[kind].revisable.is_some() => report.add(
                    name.place
                        .mistake(format!("`{name}` is revised by its input, so no rule can emit it"))
                        .remedy("emit another type, with `key` to update its events"),
                ),
                Some(_) => {}
            }
        }
        types
    }

    fn insert(&mut self, name: &Word, declared: bool, revisable: Option<Span>) -> TypeId {
        let name = name.text.clone();
        self.ids.insert(name.clone(), self.list.len());
        self.list.push(EventType::new(name, declared, revisable));
        self.list.len() - 1
    }

    fn declare(&mut self, event: &ast::Event, report: &mut Report) {
        let name = &event.name;
        if self.ids.contains_key(&name.text) {
            self.doubt(name);
            return report.add(Mistake::duplicate("type", name));
        }
        let kind = self.insert(name, true, event.revisable);
        let added = event.attributes.iter().map(|attribute| {
            self.add_attribute(kind, &attribute.name, value_type(&attribute.kind)?, attribute.optional)
        });
        if report.all(added).is_none() {
            self.doubt(name);
        }
        let attributes = &self.list[kind].attributes;
        self.declared.push(attributes.len());

        let has_id = attributes.iter().any(|id| id.name == "id" && id.kind == Type::Text && !id.optional);
        if event.revisable.is_some() && !has_id {
            let mistake =
                name.place.mistake(format!("`{name}` is revisable, but has no id to be revised by"));
            report.add(mistake.remedy("give it `id: text`").echo_if(self.is_doubtful(&name.text)));
        }
    }

    fn add_attribute(&mut self, to: TypeId, name: &Word, kind: Type, optional: bool) -> Checked<()> {
        let event = &mut self.list[to];
        if RESERVED.contains(&name.text.as_str()) {
            let mistake = name.place.mistake(format!("`{name}` cannot be an attribute: every event has it"));
            return Err(mistake.remedy("leave it out, or choose another name"));
        }
        if event.slot(&name.text).is_some() {
            return Err(Mistake::duplicate("attribute", name));
        }
        event.attributes.push(Attribute::new(name.text.clone(), kind, optional));
        if matches!(name.text.as_str(), "area" | "zone") && area_slot(event).and(event.slot("zone")).is_some()
        {
            return Err(zone_is_derived(name));
        }
        Ok(())
    }

    /// Takes in the attributes that one rule gives to the type `name`, and how long its events may be revised.
    pub(super) fn absorb(
        &mut self,
        name: &Word,
        given: &[(&Word, Type)],
        revisable: Option<Span>,
        report: &mut Report,
    ) -> Option<()> {
        let kind = report.note(self.find(name))?;
        let declared = self.declared.get(kind).copied();
        // Input events, and those of earlier rules, lack what only this rule gives.
        let has_others = !self.emitted.insert(kind) || declared.is_some();
        let event = &mut self.list[kind];
        event.revisable = event.revisable.max(revisable);

        let omitted = event.attributes.iter_mut().enumerate().filter(|(slot, attribute)| {
            let is_derived = event.zoned.is_some_and(|(_, zone)| zone == *slot);
            !is_derived && !attribute.optional && given.iter().all(|(name, _)| name.text != attribute.name)
        });
        let complete = report.all(omitted.map(|(slot, attribute)| {
            if slot < declared.unwrap_or(0) {
                return Err(lacks(name, &attribute.name));
            }
            attribute.optional = true;
            Ok(())
        }));
        let fitting = report.all(given.iter().map(|&(name, found)| match self[kind].slot(&name.text) {
            Some(slot) => self.unify(kind, slot, name, found),
            None => self.add_attribute(kind, name, found, has_others),
        }));
        complete.and(fitting).map(drop)
    }

    fn unify(&mut self, kind: TypeId, slot: usize, name: &Word, found: Type) -> Checked<()> {
        let is_declared = self.declared.get(kind).is_some_and(|&declared| slot < declared);
        let attribute = &mut self.list[kind].attributes[slot];
        match (attribute.kind, found) {
            (known, _) if known == found => {}
            (Type::Real, Type::Int) => {}
            (Type::Int, Type::Real) if !is_declared => attribute.kind = Type::Real,
            (known, _) => {
                let source = if is_declared { "its declaration" } else { "another rule" };
                let cause = format!("`{name}` is of type {found} here, but of type {known} in {source}");
                return Err(name.place.mistake(cause).remedy("give it one type, or use another name"));
            }
        }
        Ok(())
    }

    /// Appends `zone` where it is due. No more rules must be left that emit the type.
    pub(super) fn settle(&mut self, name: &Word) {
        if let Some(&kind) = self.ids.get(&name.text) {
            append_zone(&mut self.list[kind]);
        }
    }

    pub(super) fn settle_all(&mut self) {
        self.list.iter_mut().for_each(append_zone);
    }

    pub(super) fn doubt(&mut self, name: &Word) {
        self.doubtful.insert(name.text.clone());
    }

    pub(super) fn is_doubtful(&self, name: &str) -> bool {
        self.doubtful.contains(name)
    }

    pub(super) fn is_emitted(&self, kind: TypeId) -> bool {
        self.emitted.contains(&kind)
    }

    pub(super) fn find(&self, name: &Word) -> Checked<TypeId> {
        self.ids.get(&name.text).copied().ok_or_else(|| {
            name.place
                .mistake(format!("there is no event type `{name}`"))
                .remedy(format!("declare it with `event {name} {{ … }}`, or let a rule emit it"))
                .suggest(&name.text, self.list.iter().map(|known| known.name.as_str()))
                .echo_if(self.is_doubtful(&name.text))
        })
    }

    pub(super) fn attribute(&self, kind: TypeId, name: &Word) -> Checked<(usize, &Attribute)> {
        let event = &self[kind];
        let slot = event.slot(&name.text).ok_or_else(|| {
            let known: Vec<_> = event.attributes.iter().map(|attribute| attribute.name.as_str()).collect();
            name.place
                .mistake(format!("`{}` has no attribute `{name}`", event.name))
                .remedy(format!("it has {}", if known.is_empty() { "none".into() } else { known.join(", ") }))
                .suggest(&name.text, known.into_iter().chain(["time", "probability"]))
                .echo_if(self.is_doubtful(&event.name))
        })?;
        Ok((slot, &event.attributes[slot]))
    }

    pub(super) fn field(&self, kind: TypeId, name: &Word) -> Checked<(Field, Type)> {
        match name.text.as_str() {
            "time" => Ok((Field::Time, Type::Time)),
            "probability" => Ok((Field::Probability, Type::Real)),
            _ => self.attribute(kind, name).map(|(slot, attribute)| (Field::Attribute(slot), attribute.kind)),
        }
    }

    pub(super) fn list(&self) -> &[EventType] {
        &self.list
    }

    pub(super) fn into_list(self) -> Vec<EventType> {
        self.list
    }
}

fn value_type(name: &Word) -> Checked<Type> {
    Type::named(&name.text).ok_or_else(|| {
        name.place
            .mistake(format!("`{name}` is not a type of attribute"))
            .remedy(format!("use one of {}", VALUE_TYPES.join(", ")))
            .suggest(&name.text, VALUE_TYPES)
    })
}

fn area_slot(event: &EventType) -> Option<usize> {
    event.slot("area").filter(|&slot| event.attributes[slot].kind == Type::Area)
}

fn append_zone(event: &mut EventType) {
    if let (Some(area), None) = (area_slot(event), event.slot("zone")) {
        event.zoned = Some((area, event.attributes.len()));
        event.attributes.push(Attribute::new("zone".into(), Type::Text, false));
    }
}

pub(super) fn zone_is_derived(name: &Word) -> Mistake {
    name.place.mistake("`zone` is worked out from `area`").remedy("leave `zone` out, or give it another name")
}

pub(super) fn lacks(kind: &Word, attribute: &str) -> Mistake {
    kind.place
        .mistake(format!("this `{kind}` lacks `{attribute}`"))
        .remedy("give it a value, or mark its type with `?` where it is declared")
}
