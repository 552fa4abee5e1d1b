//! Random rules and events, in a form that the engine and the brute-force matcher can both take.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(crate) const TYPES: [&str; 4] = ["A", "B", "C", "X"];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    /// Its place in the stream, which identifies it in a match.
    pub(crate) number: usize,
    pub(crate) kind: usize,
    pub(crate) second: i64,
    pub(crate) key: i64,
    pub(crate) x: i64,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Var(usize),
    Seq(Vec<Shape>),
    And(Vec<Shape>),
    Or(Vec<Shape>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Var {
    pub(crate) kind: usize,
    pub(crate) min: usize,
    pub(crate) max: usize,
    pub(crate) negated: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Condition {
    Above(usize, i64),
    NotAbove(usize, usize),
    NeverFalls(usize),
    SumAtMost(usize, i64),
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(crate) shape: Shape,
    pub(crate) vars: Vec<Var>,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) keyed: bool,
    pub(crate) seconds: Option<i64>,
    pub(crate) count: Option<usize>,
    pub(crate) tumbling: bool,
    pub(crate) selection: &'static str,
    pub(crate) longest: bool,
    pub(crate) uses: Option<usize>,
}

pub(crate) struct Dice(pub(crate) ChaCha8Rng);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub(crate) fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    pub(crate) fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        *from.choose(&mut self.0).unwrap()
    }

    pub(crate) fn item(&mut self, number: usize, second: i64) -> Item {
        Item {
            number,
            kind: self.pick(&[0, 0, 0, 1, 1, 1, 2, 2, 3]),
            second,
            key: self.pick(&[0, 0, 0, 1]),
            x: self.below(4) as i64,
        }
    }

    pub(crate) fn items(&mut self) -> Vec<Item> {
        let mut second = 0;
        let item = |number| {
            second += self.pick(&[0, 1, 1, 1, 2, 4]);
            self.item(number, second)
        };
        (0..10).map(item).collect()
    }

    pub(crate) fn pattern(&mut self) -> Pattern {
        let mut vars = Vec::new();
        let shape = self.shape(2, &mut vars);
        if vars.len() > 5 || shape.can_be_empty(&vars) {
            return self.pattern();
        }
        let conditions = (0..self.below(3)).map(|_| self.condition(&vars, 0)).collect();
        let (keyed, seconds, count) =
            (self.pick(&[true, false]), self.pick(&[3, 5, 9]), self.pick(&[3, 4, 6]));
        let (seconds, count) = self.pick(&[
            (Some(seconds), None),
            (Some(seconds), None),
            (Some(seconds), Some(count)),
            (keyed.then_some(seconds), Some(count)),
        ]);
        let selection = self.pick(&["strict", "contiguous", "next", "next", "any", "any"]);
        let (tumbling, longest, uses) =
            (self.below(3) == 0, self.below(4) == 0, self.pick(&[None, None, Some(1), Some(2)]));
        Pattern { shape, vars, conditions, keyed, seconds, count, tumbling, selection, longest, uses }
    }

    /// One that names a variable from `first` on.
    fn condition(&mut self, vars: &[Var], first: usize) -> Condition {
        let (one, other) = (first + self.below(vars.len() - first), self.below(vars.len()));
        let number = self.below(3) as i64;
        match self.below(4) {
            0 if one != other && !(vars[one].negated && vars[other].negated) => {
                Condition::NotAbove(one, other)
            }
            1 if vars[one].max > 1 => Condition::NeverFalls(one),
            2 if !vars[one].negated => Condition::SumAtMost(one, number + 2),
            _ => Condition::Above(one, number),
        }
    }

    /// Sequences with one window and selection, each of which begins like an earlier one.
    pub(crate) fn family(&mut self) -> Vec<Pattern> {
        let (seconds, selection) = (Some(self.pick(&[3, 5, 9])), self.pick(&["next", "any"]));
        let (vars, conditions) = (Vec::new(), Vec::new());
        let root = Pattern {
            vars,
            conditions,
            seconds,
            count: None,
            selection,
            longest: false,
            uses: None,
            ..self.pattern()
        };
        let mut family = vec![root];
        while family.len() <= 4 {
            let mut pattern = family[self.below(family.len())].clone();
            let kept = pattern.vars.len().min(1 + self.below(3));
            pattern.vars.truncate(kept);
            pattern.conditions.retain(|condition| condition.last_var() < kept);
            for _ in 0..1 + self.below(2) {
                match self.below(6) {
                    0 => pattern.vars.push(Var { kind: self.below(3), min: 0, max: 0, negated: true }),
                    _ => drop(self.shape(0, &mut pattern.vars)),
                }
            }
            pattern.conditions.extend((0..self.below(3)).map(|_| self.condition(&pattern.vars, kept)));
            pattern.shape = Shape::Seq((0..pattern.vars.len()).map(Shape::Var).collect());
            if !pattern.shape.can_be_empty(&pattern.vars) {
                family.push(pattern);
            }
        }
        family.split_off(1)
    }

    fn shape(&mut self, depth: usize, vars: &mut Vec<Var>) -> Shape {
        if depth == 0 || self.below(depth * depth + 1) == 0 {
            let many = usize::MAX;
            let (min, max) =
                self.pick(&[(1, 1), (1, 1), (1, 1), (1, 1), (1, many), (1, many), (0, many), (0, 1), (2, 3)]);
            vars.push(Var { kind: self.below(3), min, max, negated: false });
            return Shape::Var(vars.len() - 1);
        }
        let group = self.pick(&[Shape::Seq, Shape::Seq, Shape::And, Shape::Or]);
        let may_negate = !matches!(group(Vec::new()), Shape::Or(_));
        let negation = (may_negate && self.below(3) == 0).then(|| self.below(3));
        let mut parts = Vec::new();
        for place in 0..3 {
            if negation == Some(place) {
                vars.push(Var { kind: self.below(3), min: 0, max: 0, negated: true });
                parts.push(Shape::Var(vars.len() - 1));
            } else if place < 2 || (negation.is_some() && self.below(2) == 0) {
                parts.push(self.shape(depth - 1, vars));
            }
        }
        group(parts)
    }
}

impl Condition {
    fn last_var(self) -> usize {
        match self {
            Self::NotAbove(one, other) => one.max(other),
            Self::Above(var, _) | Self::NeverFalls(var) | Self::SumAtMost(var, _) => var,
        }
    }
}

impl Shape {
    pub(crate) fn can_be_empty(&self, vars: &[Var]) -> bool {
        match self {
            Self::Var(var) => vars[*var].min == 0,
            Self::Seq(parts) | Self::And(parts) => parts.iter().all(|part| part.can_be_empty(vars)),
            Self::Or(parts) => parts.iter().any(|part| part.can_be_empty(vars)),
        }
    }

    fn text(&self, vars: &[Var]) -> String {
        let group = |word: &str, parts: &[Self]| {
            format!("{word}({})", parts.iter().map(|part| part.text(vars)).collect::<Vec<_>>().join(", "))
        };
        match self {
            Self::Var(var) => match vars[*var] {
                Var { kind, negated: true, .. } => format!("not {} v{var}", TYPES[kind]),
                Var { kind, min, max: usize::MAX, .. } => format!("{}{{{min},}} v{var}", TYPES[kind]),
                Var { kind, min, max, .. } => format!("{}{{{min},{max}}} v{var}", TYPES[kind]),
            },
            Self::Seq(parts) => group("seq", parts),
            Self::And(parts) => group("and", parts),
            Self::Or(parts) => group("or", parts),
        }
    }
}

impl Pattern {
    /// A rule that emits, for each variable, the sum of its events' `bit`s.
    pub(crate) fn rule(&self, name: &str, header: &str) -> String {
        let limits = self
            .count
            .map(|count| format!("{count} events"))
            .into_iter()
            .chain(self.seconds.map(|seconds| format!("{seconds}s")));
        let window = format!(
            "{} {}",
            if self.tumbling { "in windows of" } else { "within" },
            limits.collect::<Vec<_>>().join(" and ")
        );
        let conditions = self.conditions.iter().map(|condition| match condition {
            Condition::Above(var, limit) => format!("v{var}.x > {limit}"),
            Condition::NotAbove(one, other) => format!("v{one}.x <= v{other}.x"),
            Condition::NeverFalls(var) => format!("v{var}.x >= previous(v{var}.x)"),
            Condition::SumAtMost(var, limit) => format!("not (sum(v{var}.x) > {limit})"),
        });
        let conditions: Vec<String> = conditions.chain(["true".to_owned()]).collect();
        let emitted = (0..self.vars.len())
            .filter(|&var| !self.vars[var].negated)
            .map(|var| format!("v{var}: sum(v{var}.bit)"));
        format!(
            "rule {name} {header} {{\n match {} {} {window} select {} {} {}\n where {}\n emit Of{name}({})\n}}\n",
            self.shape.text(&self.vars),
            if self.keyed { "per key" } else { "" },
            self.selection,
            if self.longest { "longest" } else { "" },
            self.uses.map_or("reuse".to_owned(), |times| format!("reuse {times} times")),
            conditions.join(" and "),
            emitted.collect::<Vec<_>>().join(", "),
        )
    }
}
