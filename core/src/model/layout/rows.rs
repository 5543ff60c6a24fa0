//! Gives each ticket a row: below its blockers, with no row over-full, and with short edges.

/// How far one move may take a ticket, in rows.
const REACH: usize = 4;
const PASSES: usize = 8;

struct Rows {
    above: Vec<Vec<usize>>,
    below: Vec<Vec<usize>>,
    row_of: Vec<usize>,
    members: Vec<Vec<usize>>,
    columns: usize,
}

/// No edge joins two tickets of one row. Those that close a cycle run upward.
pub fn assign(tickets: usize, edges: &[(usize, usize)], columns: usize) -> Vec<usize> {
    let order = blockers_first(tickets, edges);
    let mut rank = vec![0; tickets];
    order.iter().enumerate().for_each(|(at, &ticket)| rank[ticket] = at);
    let none = vec![Vec::new(); tickets];
    let mut rows = Rows {
        above: none.clone(),
        below: none.clone(),
        row_of: vec![usize::MAX; tickets],
        members: none,
        columns,
    };
    for &(a, b) in edges {
        let (upper, lower) = if rank[a] < rank[b] { (a, b) } else { (b, a) };
        rows.above[lower].push(upper);
        rows.below[upper].push(lower);
    }
    for &ticket in &order {
        rows.settle(ticket);
    }
    for _ in 0..PASSES {
        if order.iter().filter(|&&ticket| rows.shorten(ticket)).count() == 0 {
            break;
        }
    }
    for (row, members) in rows.members.iter().filter(|members| !members.is_empty()).enumerate() {
        members.iter().for_each(|&ticket| rows.row_of[ticket] = row);
    }
    rows.row_of
}

/// Map order, except that a ticket's blockers are brought up before it.
fn blockers_first(tickets: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut blockers = vec![Vec::new(); tickets];
    edges.iter().rev().for_each(|&(blocker, ticket)| blockers[ticket].push(blocker));
    let mut seen = vec![false; tickets];
    let mut order = Vec::with_capacity(tickets);
    for start in 0..tickets {
        let mut path = Vec::from_iter((!std::mem::replace(&mut seen[start], true)).then_some(start));
        while let Some(&ticket) = path.last() {
            match blockers[ticket].pop() {
                Some(blocker) if std::mem::replace(&mut seen[blocker], true) => {}
                Some(blocker) => path.push(blocker),
                None => order.extend(path.pop()),
            }
        }
    }
    order
}

impl Rows {
    fn has_room(&self, row: usize) -> bool {
        self.members[row].len() < self.columns
    }

    fn put(&mut self, ticket: usize, row: usize) {
        if let Some(members) = self.members.get_mut(self.row_of[ticket]) {
            members.retain(|&other| other != ticket);
        }
        self.row_of[ticket] = row;
        self.members[row].push(ticket);
    }

    fn put_from(&mut self, ticket: usize, row: usize) {
        let free = (row..self.members.len()).find(|&row| self.has_room(row));
        let row = free.unwrap_or_else(|| {
            self.members.resize(self.members.len().max(row) + 1, Vec::new());
            self.members.len() - 1
        });
        self.put(ticket, row);
    }

    /// A ticket that waits on nothing is placed with the first that waits on it, and as near as there is room.
    fn settle(&mut self, ticket: usize) {
        let unplaced: Vec<_> =
            self.above[ticket].iter().copied().filter(|&t| self.row_of[t] == usize::MAX).collect();
        unplaced.iter().for_each(|&blocker| self.put_from(blocker, 0));
        let Some(lowest) = self.above[ticket].iter().map(|&blocker| self.row_of[blocker]).max() else {
            return;
        };
        self.put_from(ticket, lowest + 1);
        for blocker in unplaced {
            let nearer = (self.row_of[blocker] + 1..self.row_of[ticket]).rfind(|&row| self.has_room(row));
            nearer.into_iter().for_each(|row| self.put(blocker, row));
        }
    }

    /// The rows between a ticket's lowest blocker and the highest ticket that waits on it.
    fn span(&self, ticket: usize) -> std::ops::Range<usize> {
        let first = self.above[ticket].iter().map(|&other| self.row_of[other] + 1).max();
        let end = self.below[ticket].iter().map(|&other| self.row_of[other]).min();
        first.unwrap_or(0)..end.unwrap_or(self.members.len())
    }

    /// How much shorter a ticket's edges would be in another row of its span.
    fn gain(&self, ticket: usize, row: usize) -> isize {
        let pull = self.below[ticket].len() as isize - self.above[ticket].len() as isize;
        pull * (row as isize - self.row_of[ticket] as isize)
    }

    /// Moves a ticket, or swaps it with another, if that shortens their edges.
    fn shorten(&mut self, ticket: usize) -> bool {
        let (here, span) = (self.row_of[ticket], self.span(ticket));
        let mut best = (0, here, None);
        for row in span.start.max(here.saturating_sub(REACH))..span.end.min(here + REACH + 1) {
            let gain = self.gain(ticket, row);
            if gain > best.0 && self.has_room(row) {
                best = (gain, row, None);
            } else if gain > 0 {
                for &other in &self.members[row] {
                    let both = gain + self.gain(other, here);
                    if both > best.0 && self.span(other).contains(&here) {
                        best = (both, row, Some(other));
                    }
                }
            }
        }
        let (gain, row, other) = best;
        if gain > 0 {
            self.put(ticket, row);
            other.into_iter().for_each(|other| self.put(other, here));
        }
        gain > 0
    }
}
