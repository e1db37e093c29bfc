//! A topological sort, used for libraries, build steps, groups and checks.

/// The nodes that `roots` reach, each after all that it needs. The error is a cycle, with its
/// first node repeated at the end.
pub fn order<'a>(
    node_count: usize,
    roots: impl IntoIterator<Item = usize>,
    needs: impl Fn(usize) -> &'a [usize],
) -> Result<Vec<usize>, Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        New,
        Open,
        Done,
    }
    let mut marks = vec![Mark::New; node_count];
    let mut sorted = Vec::new();
    let mut path = Vec::new();
    for root in roots {
        if marks[root] == Mark::New {
            marks[root] = Mark::Open;
            path.push((root, needs(root).iter()));
        }
        while let Some((node, rest)) = path.last_mut() {
            match rest.next().map(|&next| (next, marks[next])) {
                None => {
                    marks[*node] = Mark::Done;
                    sorted.push(*node);
                    path.pop();
                }
                Some((_, Mark::Done)) => {}
                Some((next, Mark::New)) => {
                    marks[next] = Mark::Open;
                    path.push((next, needs(next).iter()));
                }
                Some((next, Mark::Open)) => {
                    let cycle = path.iter().map(|(node, _)| *node).skip_while(|&node| node != next);
                    return Err(cycle.chain([next]).collect());
                }
            }
        }
    }
    Ok(sorted)
}

pub fn chain<'a>(cycle: &[usize], name: impl Fn(usize) -> &'a str) -> String {
    cycle.iter().map(|&node| name(node)).collect::<Vec<_>>().join(" -> ")
}
