//! What releases make visible, as a graph. Each node covers the earlier accesses of some work-items,
//! and all that its parents cover. What a work-item has acquired is then one node.

use rustc_hash::FxHashMap;
use std::collections::BinaryHeap;

/// A work-item of the launch: its group's linear id times the group size, plus its own, plus one.
pub type Item = u32;
pub type Time = u32;

/// Past this many nodes, a release counts as covering every earlier access.
const MAX_NODES: usize = 1 << 22;
/// How many nodes each question adds to those that searches may visit. When none are left the answer
/// is "covered". Both limits can hide a race, but never invent one.
const VISITS_PER_QUESTION: u64 = 64;
const FIRST_VISITS: u64 = 1 << 22;

/// Later nodes have greater numbers. The default covers nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node(u32);

impl Node {
    const EVERYTHING: Node = Node(u32::MAX);

    pub fn is_empty(self) -> bool {
        self == Node::default()
    }
}

/// `count` neighbouring work-items: one, a sub-group or a work-group. A count of 0 stands for the
/// atomic operations of one work-item.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Team {
    pub first: Item,
    pub count: u32,
}

#[derive(Clone, Copy, Default)]
struct Release {
    team: Team,
    /// It covers the team's accesses before this time.
    before: Time,
    /// Neither it nor an ancestor covers an access from this time on.
    horizon: Time,
    parents: [Node; 2],
}

pub struct Releases {
    nodes: Vec<Release>,
    search: Search,
    visits_left: u64,
}

/// A walk up from one node, latest nodes first. It goes on where it left off while the questions are
/// about the same node.
#[derive(Default)]
struct Search {
    root: Node,
    frontier: BinaryHeap<(Time, Node)>,
    last: Node,
    covered: FxHashMap<Team, Time>,
}

impl Default for Releases {
    fn default() -> Self {
        Releases {
            nodes: vec![Release::default()],
            search: Search::default(),
            visits_left: FIRST_VISITS,
        }
    }
}

impl Releases {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.nodes.len() == 1
    }

    fn add(&mut self, team: Team, before: Time, parents: [Node; 2]) -> Node {
        if self.nodes.len() == MAX_NODES || parents.contains(&Node::EVERYTHING) {
            return Node::EVERYTHING;
        }
        let horizon =
            parents.iter().map(|it| self.nodes[it.0 as usize].horizon).fold(before, Time::max);
        self.nodes.push(Release { team, before, horizon, parents });
        Node(self.nodes.len() as u32 - 1)
    }

    /// A node that covers what `known` does, and the team's accesses before this time.
    pub fn extend(&mut self, known: Node, team: Team, before: Time) -> Node {
        let latest = self.nodes.get(known.0 as usize);
        match before == 0 || latest.is_some_and(|it| it.team == team && it.before >= before) {
            true => known,
            false => self.add(team, before, [known, Node::default()]),
        }
    }

    pub fn join(&mut self, a: Node, b: Node) -> Node {
        let (earlier, later) = (a.min(b), a.max(b));
        let is_parent =
            || self.nodes.get(later.0 as usize).is_some_and(|it| it.parents.contains(&earlier));
        match earlier.is_empty() || earlier == later || is_parent() {
            true => later,
            false => self.add(Team::default(), 0, [earlier, later]),
        }
    }

    /// Whether the node covers an access at this time, by a work-item that is in these teams.
    pub fn covers(&mut self, root: Node, teams: &[Team], time: Time) -> bool {
        let Some(release) = self.nodes.get(root.0 as usize) else { return true };
        if self.search.root != root {
            self.search =
                Search { root, frontier: [(release.horizon, root)].into(), ..Search::default() };
        }
        self.visits_left += VISITS_PER_QUESTION;
        let Search { frontier, last, covered, .. } = &mut self.search;
        let mut is_covered =
            teams.iter().any(|team| covered.get(team).is_some_and(|&before| time < before));
        while let Some(&(_, node)) =
            frontier.peek().filter(|(horizon, _)| !is_covered && time < *horizon)
        {
            let Some(left) = self.visits_left.checked_sub(1) else { return true };
            self.visits_left = left;
            frontier.pop();
            // A node that several paths lead to comes up that often in a row.
            if std::mem::replace(last, node) != node {
                let Release { team, before, parents, .. } = self.nodes[node.0 as usize];
                let latest = covered.entry(team).or_default();
                *latest = before.max(*latest);
                is_covered = teams.contains(&team) && time < before;
                frontier.extend(parents.map(|it| (self.nodes[it.0 as usize].horizon, it)));
            }
        }
        is_covered
    }
}
