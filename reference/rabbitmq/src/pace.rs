use std::time::Duration;

use tokio::time::Instant;

/// Keeps the starts of attempts an interval apart. After a long calm the next one starts at once.
pub(crate) struct Pace {
    interval: Duration,
    next: Option<Instant>,
}

impl Pace {
    pub fn new(interval: Duration) -> Self {
        Self {
            interval,
            next: None,
        }
    }

    /// Returns when the next attempt may start.
    pub async fn turn(&mut self) {
        if let Some(next) = self.next.filter(|next| *next > Instant::now()) {
            tokio::time::sleep_until(next).await;
        }
        self.next = Some(Instant::now() + self.interval);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_attempts_in_quick_succession_wait() {
        let (mut pace, began) = (Pace::new(Duration::from_secs(5)), Instant::now());
        for (work, starts_at) in [(0, 0), (1, 5), (9, 14), (0, 19)] {
            tokio::time::advance(Duration::from_secs(work)).await;
            pace.turn().await;
            assert_eq!(began.elapsed().as_secs(), starts_at);
        }
    }
}
