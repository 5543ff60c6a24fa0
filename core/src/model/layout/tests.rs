use proptest::prelude::*;

use super::*;
use crate::model::testing::seeded;

fn layout(tickets: usize, edges: &[(usize, usize)]) -> Layout {
    Layout::of(tickets, edges).unwrap()
}

/// What is wrong with a drawing, judged from its coordinates alone.
fn fault(layout: &Layout) -> Option<&'static str> {
    let inside = |card: &Point, point: Point| {
        (card.x - 2.0..card.x + CARD_WIDTH + 2.0).contains(&point.x)
            && (card.y + 0.1..card.y + CARD_HEIGHT - 0.1).contains(&point.y)
    };
    for (at, card) in layout.cards.iter().enumerate() {
        let near = |other: &Point| {
            (other.x - card.x).abs() < CARD_WIDTH + 8.0 && (other.y - card.y).abs() < CARD_HEIGHT + 8.0
        };
        if layout.cards[..at].iter().any(near) {
            return Some("two cards touch");
        } else if card.x < -0.5
            || card.x + CARD_WIDTH > layout.size.x + 0.5
            || card.y + CARD_HEIGHT > layout.size.y
        {
            return Some("a card is outside the drawing");
        }
    }
    for strand in &layout.strands {
        let curve = (0..=16_u8).map(|step| strand.at(f32::from(step) / 16.0));
        let lane = Point { y: (strand.to.y + strand.until) / 2.0, ..strand.to };
        if curve.chain([lane]).any(|point| layout.cards.iter().any(|card| inside(card, point))) {
            return Some("an edge runs through a card");
        }
    }
    for edge in &layout.edges {
        let strands: Vec<_> = edge.strands.iter().map(|&at| layout.strands[at]).collect();
        let (upper, lower) =
            if edge.backward { (edge.ticket, edge.blocker) } else { (edge.blocker, edge.ticket) };
        let touches = |card: Point, end: Point, y| {
            (card.x..card.x + CARD_WIDTH).contains(&end.x) && end.y == card.y + y
        };
        if !touches(layout.cards[upper], strands[0].from, CARD_HEIGHT)
            || !touches(layout.cards[lower], strands[strands.len() - 1].to, 0.0)
            || strands
                .windows(2)
                .any(|pair| (pair[0].to.x, pair[0].until) != (pair[1].from.x, pair[1].from.y))
        {
            return Some("an edge does not join its cards");
        }
    }
    None
}

fn crossings(layout: &Layout) -> usize {
    let cross = |a: &Strand, b: &Strand| a.from.y == b.from.y && a.from.x < b.from.x && a.to.x > b.to.x;
    layout.strands.iter().map(|a| layout.strands.iter().filter(|b| cross(a, b)).count()).sum()
}

fn graphs() -> impl Strategy<Value = (usize, Vec<(usize, usize)>)> {
    (1_usize..60).prop_flat_map(|tickets| {
        (Just(tickets), prop::collection::vec((0..tickets, 0..tickets), 0..tickets * 2))
    })
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_graph_is_drawn_whole_with_nothing_in_the_way((tickets, edges) in graphs()) {
        let drawn = layout(tickets, &edges);
        prop_assert_eq!(fault(&drawn), None);
        for &(a, b) in edges.iter().filter(|(a, b)| a != b) {
            prop_assert!(drawn.edges.iter().any(|edge| (edge.blocker, edge.ticket) == (a, b)));
        }
        for card in &drawn.cards {
            let row = drawn.cards.iter().filter(|other| other.y == card.y).count();
            prop_assert!(row as f32 * CARD_WIDTH <= drawn.size.x);
        }
    }

    #[test]
    fn without_a_cycle_every_blocker_is_above((tickets, edges) in graphs()) {
        // Any order of the tickets will do for one without cycles, and this is not map order.
        let rank = |ticket: usize| (ticket * 37 % 61, ticket);
        let edges: Vec<_> = edges.iter().map(|&(a, b)| if rank(a) < rank(b) { (a, b) } else { (b, a) }).collect();
        let drawn = layout(tickets, &edges);
        prop_assert!(drawn.edges.iter().all(|edge| drawn.cards[edge.blocker].y < drawn.cards[edge.ticket].y));
        let reordered: Vec<_> = edges.iter().rev().copied().collect();
        prop_assert_eq!(drawn, layout(tickets, &reordered));
    }

    #[test]
    fn the_arrow_keys_reach_every_card((tickets, edges) in graphs()) {
        let drawn = layout(tickets, &edges);
        let mut reached = vec![0];
        for at in 0..tickets {
            let from = *reached.get(at).expect("a card is out of reach");
            for direction in [Direction::Up, Direction::Down, Direction::Left, Direction::Right] {
                reached.extend(drawn.toward(from, direction).filter(|next| !reached.contains(next)));
            }
        }
    }
}

#[test]
fn the_judge_sees_a_card_moved_onto_an_edge_or_another_card() {
    let drawn = layout(4, &[(0, 1), (1, 2), (0, 2)]);
    let moved = |to: Point| fault(&Layout { cards: [&drawn.cards[..3], &[to]].concat(), ..drawn.clone() });
    assert_eq!(moved(drawn.cards[1]), Some("two cards touch"));
    let mut through = drawn.clone();
    through.strands[0].until += CARD_HEIGHT;
    through.strands[0].to.x = drawn.cards[1].x + 50.0;
    assert_eq!(fault(&through), Some("an edge runs through a card"));
}

#[test]
fn a_small_map_that_needs_no_crossing_has_none() {
    let edges = [(0, 1), (2, 1), (1, 3), (1, 5), (3, 6), (4, 8), (7, 8), (6, 9), (8, 9)];
    assert_eq!(crossings(&layout(10, &edges)), 0);
    let tree: Vec<_> = (1..15).map(|ticket| ((ticket - 1) / 2, ticket)).collect();
    assert!(crossings(&layout(15, &tree)) <= 1);
}

#[test]
fn a_wide_layer_is_wrapped() {
    let fan_out: Vec<_> = (1..100).map(|ticket| (0, ticket)).collect();
    let fan_in: Vec<_> = (0..99).map(|ticket| (ticket, 99)).collect();
    for edges in [&[][..], &fan_out, &fan_in] {
        let drawn = layout(100, edges);
        assert_eq!((fault(&drawn), crossings(&drawn)), (None, 0));
        assert!(drawn.size.x < 7.0 * (CARD_WIDTH + CARD_GAP), "{:?}", drawn.size);
    }
}

#[test]
fn a_chain_is_what_leads_to_a_ticket_and_on_from_it() {
    let drawn = layout(6, &[(0, 1), (1, 2), (2, 3), (0, 4), (5, 2)]);
    let chain: Vec<_> = drawn.chain(1).iter().map(|edge| (edge.blocker, edge.ticket)).collect();
    assert_eq!(chain, [(0, 1), (1, 2), (2, 3)]);
}

#[test]
fn one_edge_of_a_cycle_runs_upward() {
    let drawn = layout(3, &[(0, 1), (1, 2), (2, 0)]);
    assert_eq!(drawn.edges.iter().filter(|edge| edge.backward).count(), 1);
}

#[test]
fn a_graph_past_the_limit_is_refused() {
    let chain = (1..3000).map(|ticket| (ticket - 1, ticket));
    let edges: Vec<_> = chain.chain((0..1500).map(|ticket| (ticket, ticket + 1500))).collect();
    assert_eq!(Layout::of(3000, &edges), None);
}
