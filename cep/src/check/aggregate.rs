//! Aggregates: over the events of a match, and as surveys over all recent events of a type.

use super::Checked;
use super::expr::{Scope, Site, Typed};
use super::shape::{Binding, Role, next_var};
use crate::plan::{Expr, Field, Survey, Var};
use crate::syntax::ast::{self, Form, Neighbourhood, Word};
use crate::syntax::{Mistake, Place};
use crate::value::{Aggregate, Type};

impl Scope<'_> {
    pub(super) fn aggregate(
        &mut self,
        aggregate: Aggregate,
        args: &[ast::Expr],
        place: Place,
        site: Site,
    ) -> Checked<Typed> {
        if site.in_aggregate {
            return Err(nested(place));
        }
        let site = Site { in_aggregate: true, ..site };
        let args = args.iter().map(|arg| self.argument(aggregate, arg, site)).collect::<Checked<Vec<_>>>()?;

        let has_reals = args.iter().any(|(_, arg)| arg.kind == Type::Real);
        let mut pooled = Vec::new();
        let mut result = None;
        for (var, arg) in args {
            let of = if has_reals && arg.kind == Type::Int { Type::Real } else { arg.kind };
            let kind = aggregate.result(of).map_err(|cause| arg.place.mistake(cause))?;
            if *result.get_or_insert(kind) != kind {
                let mistake = arg.place.mistake(format!("this is of type {of}, unlike the values before it"));
                return Err(mistake.remedy("pool only values of one type"));
            }
            pooled.push((var, arg.into_type(of, self.names.atlas)?));
        }
        let kind = result.ok_or_else(|| {
            place.mistake("this aggregate has nothing to pool").remedy("name a variable, as in `count(r)`")
        })?;
        Ok(Typed { expr: Expr::Aggregate(aggregate, pooled), kind, place })
    }

    /// One argument, and the one variable that it ranges over.
    fn argument(&mut self, aggregate: Aggregate, arg: &ast::Expr, site: Site) -> Checked<(Var, Typed)> {
        let outside = self.mentions.len();
        let value = self.pooled(aggregate, arg, site)?;
        let mentions = self.mentions.split_off(outside);
        let refuse = |place: Place, cause: &str, remedy: &str| Err(place.mistake(cause).remedy(remedy));
        let Some(first) = mentions.first() else {
            let remedy = match aggregate {
                Aggregate::Min => "for the smaller of two values, use `least`",
                Aggregate::Max => "for the larger of two values, use `greatest`",
                _ => "name one, as in `avg(r.level)`",
            };
            return refuse(arg.place, "this names no variable to aggregate over", remedy);
        };
        if let Some(second) = mentions.iter().find(|other| other.var != first.var) {
            let cause = "an argument of an aggregate names only one variable";
            return refuse(second.place, cause, "move this one out of the aggregate");
        }
        match first.role {
            Role::Single | Role::Repeated => Ok((first.var, value)),
            Role::Negated => refuse(
                first.place,
                "this variable is negated, so it has no events to aggregate",
                "look at recent events, as in `count(x of Reading x within 10min)`",
            ),
            Role::Surveyed => Err(nested(arg.place)),
        }
    }

    /// What is pooled for each event. Some aggregates give a bare variable a meaning.
    fn pooled(&mut self, aggregate: Aggregate, arg: &ast::Expr, site: Site) -> Checked<Typed> {
        let binding = match (&arg.form, aggregate) {
            (Form::Name(name), Aggregate::Count | Aggregate::Hull | Aggregate::Span)
                if self.binding(name, site).is_some() =>
            {
                self.mention(name, site)?
            }
            _ => return self.lower(arg, site),
        };
        if aggregate == Aggregate::Hull {
            return self.area_of(binding, arg.place);
        }
        let event = &self.names.types[binding.kind];
        let interval = event.slot("interval").filter(|&slot| event.attributes[slot].kind == Type::Interval);
        let (field, kind) = match interval {
            Some(slot) if aggregate == Aggregate::Span => (Field::Attribute(slot), Type::Interval),
            // No event lacks a time, so counting times counts events.
            _ => (Field::Time, Type::Time),
        };
        Ok(Typed { expr: Expr::Field(binding.var, field), kind, place: arg.place })
    }

    fn area_of(&self, binding: Binding, place: Place) -> Checked<Typed> {
        let (field, kind) = self.names.types.field(binding.kind, &Word { text: "area".into(), place })?;
        Ok(Typed { expr: Expr::Field(binding.var, field), kind, place })
    }

    pub(super) fn survey(&mut self, survey: &ast::Survey, place: Place, site: Site) -> Checked<Typed> {
        if site.in_aggregate || site.survey.is_some() {
            return Err(nested(place));
        }
        let ast::Survey { aggregate: called, name, .. } = survey;
        let aggregate = Aggregate::named(&called.text).ok_or_else(|| {
            let mistake = called.place.mistake(format!("`{called}` is not an aggregate"));
            let mistake = mistake.remedy(format!("use one of {}", Aggregate::NAMES.join(", ")));
            mistake.suggest(&called.text, Aggregate::NAMES.iter().copied())
        })?;
        if self.binding(name, site).is_some() {
            return Err(Mistake::duplicate("variable", name));
        }
        let var = next_var(self.bindings.len() + self.surveys, name.place)?;
        self.surveys += 1;
        self.deferred = Some(place);
        let binding = Binding { name, var, kind: self.names.types.find(&survey.kind)?, role: Role::Surveyed };

        let inside = Site { survey: Some(binding), ..site };
        let value = self.pooled(aggregate, &survey.value, Site { in_aggregate: true, ..inside })?;
        let kind = aggregate.result(value.kind).map_err(|cause| value.place.mistake(cause))?;
        let filter = self.filter(survey, binding, inside)?;
        let survey =
            Survey { aggregate, var, kind: binding.kind, within: survey.within, value: value.expr, filter };
        Ok(Typed { expr: Expr::Survey(Box::new(survey)), kind, place })
    }

    /// A survey's neighbourhood and its `where`, as one condition.
    fn filter(&mut self, survey: &ast::Survey, binding: Binding, site: Site) -> Checked<Option<Expr>> {
        let atlas = self.names.atlas;
        let nearby = self.neighbourhood(&survey.neighbourhood, binding, site)?;
        let own = survey.filter.as_ref().map(|filter| self.lower_as(filter, Type::Bool, site)).transpose()?;
        let both = match (nearby, own) {
            (Some(nearby), Some(own)) => {
                Some(Typed::call("and", vec![nearby, own], survey.name.place, atlas)?)
            }
            (nearby, own) => nearby.or(own),
        };
        Ok(both.map(|both| both.expr))
    }

    fn neighbourhood(
        &mut self,
        written: &Neighbourhood,
        binding: Binding,
        site: Site,
    ) -> Checked<Option<Typed>> {
        use Neighbourhood::{Focal, Global, Local, Zonal};
        let (Local(area) | Focal { area, .. } | Zonal(area)) = written else { return Ok(None) };
        let (atlas, place) = (self.names.atlas, area.place);
        let call = |name, args| Typed::call(name, args, place, atlas);
        let (own, centre) =
            (self.area_of(binding, binding.name.place)?, self.lower_as(area, Type::Area, site)?);
        match written {
            Focal { reach, .. } => {
                call("near", vec![own, centre, self.lower_as(reach, Type::Distance, site)?])
            }
            Zonal(_) => call("==", vec![call("zone", vec![own])?, call("zone", vec![centre])?]),
            Local(_) | Global => call("equals", vec![own, centre]),
        }
        .map(Some)
    }

    fn lower_as(&mut self, written: &ast::Expr, kind: Type, site: Site) -> Checked<Typed> {
        let expr = self.lower(written, site)?.into_type(kind, self.names.atlas)?;
        Ok(Typed { expr, kind, place: written.place })
    }
}

fn nested(place: Place) -> Mistake {
    place.mistake("aggregates do not nest").remedy("let another rule emit the inner one")
}
