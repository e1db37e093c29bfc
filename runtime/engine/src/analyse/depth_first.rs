//! Depth-first search of a graph whose entry is node 0, without recursion.

const UNREACHED: usize = usize::MAX;

pub struct DepthFirst {
    pub preorder: Vec<usize>,
    pub reverse_postorder: Vec<usize>,
    /// For each node, the node from which it was first reached. The entry is its own parent.
    pub parents: Vec<usize>,
}

impl DepthFirst {
    pub fn new<S>(nodes: usize, successors: impl Fn(usize) -> S) -> Self
    where
        S: DoubleEndedIterator<Item = usize>,
    {
        let (mut preorder, mut postorder) = (Vec::with_capacity(nodes), Vec::with_capacity(nodes));
        let (mut parents, mut path) = (vec![UNREACHED; nodes], Vec::new());
        if nodes > 0 {
            parents[0] = 0;
            preorder.push(0);
            path.push((0, successors(0)));
        }
        while let Some((node, rest)) = path.last_mut() {
            // Visiting the last successor first keeps the order close to the source's.
            match rest.rfind(|&next| parents[next] == UNREACHED) {
                Some(next) => {
                    parents[next] = *node;
                    preorder.push(next);
                    path.push((next, successors(next)));
                }
                None => {
                    postorder.push(*node);
                    path.pop();
                }
            }
        }
        postorder.reverse();
        DepthFirst { preorder, reverse_postorder: postorder, parents }
    }
}
