"""What happens to news: it is collected, archived, searched and watched."""
