//! The manual's definition of a match, word for word: try every way to give events to variables.

use crate::random::{Condition, Item, Pattern, Shape};

/// Events with their variables, in stream order.
type Binding = Vec<(Item, usize)>;

/// Each match as, for each variable that is not negated, the sum of its events' bits. Sorted.
pub(crate) fn matches(pattern: &Pattern, stream: &[Item]) -> Vec<Vec<i64>> {
    let mut all = Vec::new();
    for key in if pattern.keyed { vec![Some(0), Some(1)] } else { vec![None] } {
        let has_key = |item: &&Item| key.is_none_or(|key| item.key == key);
        let own: Vec<Item> = stream
            .iter()
            .filter(has_key)
            .filter(|item| pattern.vars.iter().any(|var| var.kind == item.kind))
            .copied()
            .collect();
        // A key that has been quiet for the whole time limit starts afresh.
        for own in own.chunk_by(|a, b| pattern.seconds.is_none_or(|limit| b.second - a.second < limit)) {
            all.extend(Trial { pattern, stream, own }.run());
        }
    }
    let bits = |binding: &Binding, var| {
        binding.iter().filter(|(_, of)| *of == var).map(|(item, _)| 1 << item.number).sum()
    };
    let positive = || (0..pattern.vars.len()).filter(|&var| !pattern.vars[var].negated);
    let mut all: Vec<Vec<i64>> =
        all.iter().map(|binding| positive().map(|var| bits(binding, var)).collect()).collect();
    all.sort();
    all
}

struct Trial<'a> {
    pattern: &'a Pattern,
    stream: &'a [Item],
    /// One key's events of the pattern's types.
    own: &'a [Item],
}

impl Trial<'_> {
    fn run(&self) -> Vec<Binding> {
        let mut bindings: Vec<Binding> = vec![Vec::new()];
        for &item in self.own {
            let takers = || {
                (0..self.pattern.vars.len()).filter(|&var| {
                    self.pattern.vars[var].kind == item.kind && !self.pattern.vars[var].negated
                })
            };
            let open = bindings
                .iter()
                .filter(|binding| binding.first().is_none_or(|first| self.in_window(first.0, item)));
            let longer: Vec<Binding> = open
                .flat_map(|binding| takers().map(move |var| [binding.clone(), vec![(item, var)]].concat()))
                .collect();
            bindings.extend(longer);
        }
        bindings.retain(|binding| {
            !binding.is_empty()
                && self.fits(&self.pattern.shape, binding)
                && self.holds(binding, true)
                && self.is_selected(binding)
                && !self.is_forbidden(binding)
        });

        let numbers = |binding: &Binding| binding.iter().map(|(item, _)| item.number).collect::<Vec<_>>();
        bindings.sort_by_key(|binding| {
            (self.moment(binding), numbers(binding), binding.iter().map(|&(_, var)| var).collect::<Vec<_>>())
        });
        if self.pattern.longest {
            let mut kept: Vec<Binding> = Vec::new();
            for same_start in bindings.chunk_by(|a, b| a[0].0.number == b[0].0.number) {
                let longest = same_start.iter().rev().max_by_key(|binding| binding.len()).unwrap();
                if !kept
                    .iter()
                    .any(|earlier| numbers(longest).iter().all(|number| numbers(earlier).contains(number)))
                {
                    kept.push(longest.clone());
                }
            }
            bindings = kept;
        }
        let mut used = vec![0; 64];
        bindings.retain(|binding| {
            let is_free = numbers(binding)
                .iter()
                .all(|&number| self.pattern.uses.is_none_or(|limit| used[number] < limit));
            numbers(binding).iter().for_each(|&number| used[number] += usize::from(is_free));
            is_free
        });
        bindings
    }

    fn position(&self, item: Item) -> usize {
        self.own.iter().position(|own| own.number == item.number).unwrap()
    }

    /// The second and the position before which the window of a match that begins with `first` ends.
    fn limits(&self, first: Item) -> (i64, usize) {
        let Pattern { seconds, count, tumbling, .. } = *self.pattern;
        let (position, aligned) = (self.position(first), tumbling && count.is_none());
        (
            seconds.map_or(i64::MAX, |length| {
                first.second + length - if aligned { first.second % length } else { 0 }
            }),
            count.map_or(usize::MAX, |count| position + count - if tumbling { position % count } else { 0 }),
        )
    }

    fn in_window(&self, first: Item, last: Item) -> bool {
        last.second < self.limits(first).0 && self.position(last) < self.limits(first).1
    }

    /// When a match is reported: a second, and within it before all events, or at or just after one.
    fn moment(&self, binding: &Binding) -> (i64, usize, bool) {
        let (first, last) = (binding[0].0, binding[binding.len() - 1].0);
        let waits =
            self.pattern.longest || self.negations(binding).iter().any(|(_, _, before)| before.is_empty());
        let (second, position) = self.limits(first);
        match self.own.get(position - 1).filter(|closing| closing.second < second) {
            _ if !waits => (last.second, last.number + 1, false),
            Some(closing) => (closing.second, closing.number + 1, true),
            None => (second, 0, false),
        }
    }

    fn numbers_in(shape: &Shape, binding: &Binding) -> Vec<usize> {
        match shape {
            Shape::Var(var) => {
                binding.iter().filter(|(_, of)| of == var).map(|(item, _)| item.number).collect()
            }
            Shape::Seq(parts) | Shape::And(parts) | Shape::Or(parts) => {
                parts.iter().flat_map(|part| Self::numbers_in(part, binding)).collect()
            }
        }
    }

    fn fits(&self, shape: &Shape, binding: &Binding) -> bool {
        let numbers = |shape| Self::numbers_in(shape, binding);
        match shape {
            Shape::Var(var) => {
                (self.pattern.vars[*var].min..=self.pattern.vars[*var].max).contains(&numbers(shape).len())
            }
            Shape::And(parts) => parts.iter().all(|part| self.fits(part, binding)),
            Shape::Or(parts) => parts
                .iter()
                .any(|part| numbers(part).len() == numbers(shape).len() && self.fits(part, binding)),
            Shape::Seq(parts) => {
                let in_order = |a: usize, b: usize| {
                    numbers(&parts[a]).iter().all(|early| numbers(&parts[b]).iter().all(|late| early < late))
                };
                parts.iter().all(|part| self.fits(part, binding))
                    && (0..parts.len()).all(|b| (0..b).all(|a| in_order(a, b)))
            }
        }
    }

    /// Whether the conditions hold; those over aggregates only if the match is `complete`.
    fn holds(&self, binding: &Binding, complete: bool) -> bool {
        let xs = |var: usize| {
            binding.iter().filter(|(_, of)| *of == var).map(|(item, _)| item.x).collect::<Vec<_>>()
        };
        self.pattern.conditions.iter().all(|&condition| match condition {
            Condition::Above(var, limit) => xs(var).iter().all(|&x| x > limit),
            Condition::NotAbove(one, other) => xs(one).iter().all(|a| xs(other).iter().all(|b| a <= b)),
            Condition::NeverFalls(var) => xs(var).is_sorted(),
            Condition::SumAtMost(var, limit) => !complete || xs(var).iter().sum::<i64>() <= limit,
        })
    }

    fn is_selected(&self, binding: &Binding) -> bool {
        (1..binding.len()).all(|index| {
            let ((before, _), (item, var)) = (binding[index - 1], binding[index]);
            let mut between =
                self.stream.iter().filter(|other| before.number < other.number && other.number < item.number);
            let same_key = |other: &Item| !self.pattern.keyed || other.key == item.key;
            let could_stand_in = |other: &Item| {
                other.kind == item.kind && self.holds(&[&binding[..index], &[(*other, var)]].concat(), false)
            };
            match self.pattern.selection {
                "strict" => between.next().is_none(),
                "contiguous" => !between.any(same_key),
                "next" => !between.any(|other| same_key(other) && could_stand_in(other)),
                _ => true,
            }
        })
    }

    /// The negated variables that apply, each with the match's events that precede and that follow it.
    fn negations(&self, binding: &Binding) -> Vec<(usize, Vec<usize>, Vec<usize>)> {
        let (mut found, mut pending) = (Vec::new(), vec![(&self.pattern.shape, Vec::new(), Vec::new())]);
        while let Some((shape, after, before)) = pending.pop() {
            let numbers = |parts: &[Shape]| {
                parts.iter().flat_map(|part| Self::numbers_in(part, binding)).collect::<Vec<_>>()
            };
            match shape {
                Shape::Var(var) => {
                    found.extend(self.pattern.vars[*var].negated.then_some((*var, after, before)))
                }
                Shape::And(parts) => {
                    pending.extend(parts.iter().map(|part| (part, after.clone(), before.clone())))
                }
                Shape::Or(parts) => {
                    let chosen = parts.iter().filter(|part| !Self::numbers_in(part, binding).is_empty());
                    pending.extend(chosen.map(|part| (part, after.clone(), before.clone())));
                }
                Shape::Seq(parts) => pending.extend(parts.iter().enumerate().map(|(index, part)| {
                    (
                        part,
                        [after.clone(), numbers(&parts[..index])].concat(),
                        [before.clone(), numbers(&parts[index + 1..])].concat(),
                    )
                })),
            }
        }
        found
    }

    fn is_forbidden(&self, binding: &Binding) -> bool {
        let (first, last) = (binding[0].0, binding[binding.len() - 1].0);
        self.negations(binding).into_iter().any(|(var, after, before)| {
            self.own.iter().any(|&other| {
                other.kind == self.pattern.vars[var].kind
                    && binding.iter().all(|(item, _)| item.number != other.number)
                    && after.iter().max().map_or(self.in_window(other, last), |&after| other.number > after)
                    && before
                        .iter()
                        .min()
                        .map_or(self.in_window(first, other), |&before| other.number < before)
                    && self.holds(&[binding.clone(), vec![(other, var)]].concat(), false)
            })
        })
    }
}
