//! Depth-first order and dominance in a graph whose entry is node 0, without recursion.

use crate::ir::{Exit, Function, Site};

const NONE: usize = usize::MAX;

pub struct Search {
    preorder: Vec<usize>,
    postorder: Vec<usize>,
    parents: Vec<usize>,
}

impl Search {
    pub fn new<'g>(nodes: usize, successors: impl Fn(usize) -> &'g [usize]) -> Search {
        let mut search =
            Search { preorder: Vec::new(), postorder: Vec::new(), parents: vec![NONE; nodes] };
        let mut path = Vec::new();
        if nodes > 0 {
            search.parents[0] = 0;
            search.preorder.push(0);
            path.push((0, successors(0).iter().rev()));
        }
        while let Some((node, rest)) = path.last_mut() {
            match rest.find(|&&next| search.parents[next] == NONE) {
                Some(&next) => {
                    search.parents[next] = *node;
                    search.preorder.push(next);
                    path.push((next, successors(next).iter().rev()));
                }
                None => {
                    search.postorder.push(*node);
                    path.pop();
                }
            }
        }
        search
    }

    pub fn reverse_postorder(mut self) -> Vec<usize> {
        self.postorder.reverse();
        self.postorder
    }
}

/// The position of each node in a list; `NONE` for those left out.
fn ranks(order: &[usize], nodes: usize) -> Vec<usize> {
    let mut ranks = vec![NONE; nodes];
    for (rank, &node) in order.iter().enumerate() {
        ranks[node] = rank;
    }
    ranks
}

/// Each node's children in a tree with the same dominance as the graph: the semi-NCA method.
fn dominator_tree(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let search = Search::new(successors.len(), |node| &successors[node]);
    let nodes = &search.preorder;
    let rank = ranks(nodes, successors.len());
    let mut predecessors = vec![Vec::new(); nodes.len()];
    for &node in nodes {
        for &next in &successors[node] {
            predecessors[rank[next]].push(rank[node]);
        }
    }

    // From here on a node is its rank. `least` is the least semidominator on the way to `link`.
    let mut dominators: Vec<usize> = nodes.iter().map(|&node| rank[search.parents[node]]).collect();
    let mut link = dominators.clone();
    let mut semi: Vec<usize> = (0..nodes.len()).collect();
    let mut least = semi.clone();
    let mut path = Vec::new();
    for node in (1..nodes.len()).rev() {
        for &predecessor in &predecessors[node] {
            let mut step = predecessor;
            while step > node && link[step] > node {
                path.push(step);
                step = link[step];
            }
            while let Some(step) = path.pop() {
                least[step] = least[step].min(least[link[step]]);
                link[step] = link[link[step]];
            }
            semi[node] = semi[node].min(least[predecessor]);
        }
        least[node] = semi[node];
    }

    let mut children = vec![Vec::new(); successors.len()];
    for node in 1..nodes.len() {
        while dominators[node] > semi[node] {
            dominators[node] = dominators[dominators[node]];
        }
        children[nodes[dominators[node]]].push(nodes[node]);
    }
    children
}

/// Finds an instruction that can run before one of its arguments has been computed. Within a
/// block the translator emits in order, so only the blocks are compared.
pub fn undominated_use(function: &Function) -> Option<Site> {
    let successors = function.blocks.iter().map(|block| match block.exit {
        Exit::Return => Vec::new(),
        Exit::Jump(target) => vec![target.index()],
        Exit::Branch(_, targets, _) => targets.map(|target| target.index()).into(),
    });
    let children = dominator_tree(&successors.collect::<Vec<_>>());
    let tree = Search::new(children.len(), |node| &children[node]);
    let entered = ranks(&tree.preorder, children.len());
    let left = ranks(&tree.postorder, children.len());

    // Leaves are in no block, and count as the entry's.
    let mut homes = vec![0; function.insts.len()];
    for (home, block) in function.blocks.iter().enumerate() {
        for value in &block.insts {
            homes[value.index()] = home;
        }
    }
    tree.preorder.iter().find_map(|&user| {
        let is_missing = |value: &crate::ir::Value| {
            let home = homes[value.index()];
            entered[home] > entered[user] || left[home] < left[user]
        };
        let block = &function.blocks[user];
        let mut insts = block.insts.iter().map(|&value| &function[value]);
        match (insts.find(|inst| inst.args.iter().any(is_missing)), block.exit) {
            (Some(inst), _) => Some(inst.site),
            (None, Exit::Branch(test, _, site)) if is_missing(&test) => Some(site),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_dominates_what_is_cut_off_without_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let nodes = random.usize(2..12);
            let mut edges = || (0..random.usize(1..3)).map(|_| random.usize(..nodes)).collect();
            let graph: Vec<Vec<usize>> = (0..nodes).map(|_| edges()).collect();
            let tree = dominator_tree(&graph);
            for removed in 0..nodes {
                let [by_graph, by_tree] = [&graph, &tree].map(|edges| {
                    let successors = |node: usize| {
                        if node == removed { &[] } else { &edges[node][..] }
                    };
                    let mut reached = Search::new(nodes, successors).preorder;
                    reached.sort();
                    reached
                });
                assert_eq!(by_graph, by_tree, "{graph:?} without {removed}");
            }
        }
    }
}
