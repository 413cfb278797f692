//! The HTML. `app.js` refreshes the elements marked `data-live` after an agent's write.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{
    api::Status,
    db::{Comment, Ticket},
    pages::Visitor,
    session::User,
};

fn document(title: &str, csrf_token: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="csrf-token" content=(csrf_token);
                title { (title) " · Help desk" }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href="/app.css";
                script type="module" src="/app.js" {}
            }
            body { (body) }
        }
    }
}

pub fn layout(title: &str, visitor: &Visitor, tools: &str, content: Markup) -> Markup {
    let body = html! {
        header.bar {
            a.brand href="/tickets" { img src="/icon.svg" alt=""; (visitor.user.account) }
            form method="post" action="/sign-out" {
                (token_field(&visitor.csrf_token))
                (avatar(&visitor.user.name)) span { (visitor.user.name) }
                button.quiet { "Sign out" }
            }
        }
        main.columns { (content) }
        (PreEscaped(tools))
    };
    document(title, &visitor.csrf_token, body)
}

pub fn welcome(users: &[User], csrf_token: &str) -> Markup {
    let body = html! {
        main.welcome {
            img src="/icon.svg" alt="";
            h1 { "Help desk" }
            p.muted { "Sign in as a sample user. An agent in your browser can then do what you can, and no more." }
            @for colleagues in users.chunk_by(|a, b| a.account_id == b.account_id) {
                form.card method="post" action="/sign-in" {
                    h2 { (colleagues[0].account) }
                    (token_field(csrf_token))
                    @for user in colleagues {
                        button.person name="user_id" value=(user.id) {
                            (avatar(&user.name)) strong { (user.name) } " " span.muted { (user.role) }
                        }
                    }
                }
            }
        }
    };
    document("Sign in", csrf_token, body)
}

pub fn inbox(query: &str, tickets: &[Ticket], comments: &[Comment], agents: Markup) -> Markup {
    html! {
        section {
            div.heading {
                h1 { "Newest tickets" }
                form role="search" action="/tickets" {
                    input type="search" name="query" value=(query) placeholder="Search" aria-label="Search tickets";
                }
            }
            ul #tickets .card.rows data-live {
                @for ticket in tickets {
                    li {
                        span.number { "#" (ticket.id) }
                        div {
                            a href={ "/tickets/" (ticket.id) } { (ticket.subject) }
                            p.muted { (ticket.customer) " · " (minute(&ticket.created_at)) }
                        }
                        @if ticket.priority == "urgent" { (badge(&ticket.priority)) }
                        (badge(&ticket.status))
                    }
                }
                @if tickets.is_empty() { li.muted { "No ticket matches." } }
            }
        }
        aside {
            section #activity .card data-live aria-live="polite" {
                h2 { "Latest comments" }
                @for entry in comments {
                    (comment(entry, html! {
                        a href={ "/tickets/" (entry.ticket_id) } title=(entry.subject) { "#" (entry.ticket_id) }
                    }))
                }
            }
            (agents)
        }
    }
}

pub fn agents(user: &User, host: &str, tools: &[&str]) -> Markup {
    html! {
        section.card {
            h2 { "For agents" }
            p { "In a browser with WebMCP, this page offers:" }
            p.tools { @for tool in tools { code { (tool) } } }
            p { "An MCP client gets the same tools, as " (user.name) ":" }
            dl {
                dt { "URL" } dd { code { "http://" (host) "/mcp" } }
                dt { "Token" } dd { code #token { (user.api_token) } }
            }
        }
    }
}

pub fn ticket(ticket: &Ticket, comments: &[Comment], csrf_token: &str, status_tool: &str) -> Markup {
    html! {
        section {
            div #title .heading data-live { h1 { (ticket.subject) } (badge(&ticket.status)) }
            div.card {
                article.comment {
                    (avatar(&ticket.customer))
                    div {
                        header { strong { (ticket.customer) } span.muted { (minute(&ticket.created_at)) } }
                        p { (ticket.body) }
                    }
                }
                div #comments data-live aria-live="polite" {
                    @for entry in comments.iter().rev() {
                        (comment(entry, html! { span.muted { (minute(&entry.created_at)) } }))
                    }
                }
                form.reply method="post" action={ "/tickets/" (ticket.id) "/comments" } {
                    (token_field(csrf_token))
                    textarea name="body" rows="3" required maxlength="2000"
                        placeholder="Write a comment" aria-label="Comment" {}
                    button { "Add comment" }
                }
            }
        }
        aside {
            section.card {
                h2 { "Ticket #" (ticket.id) }
                dl {
                    dt { "Customer" } dd { (ticket.customer) }
                    dt { "Assignee" } dd { (ticket.assignee.as_deref().unwrap_or("Nobody")) }
                    dt { "Priority" } dd { (ticket.priority) }
                }
                form.inline method="post" action={ "/tickets/" (ticket.id) "/status" } {
                    (PreEscaped(status_tool))
                    (token_field(csrf_token))
                    input type="hidden" name="ticket_id" value=(ticket.id);
                    select #status name="status" required aria-label="Status" data-live {
                        @for name in Status::NAMES { option selected[name == ticket.status] { (name) } }
                    }
                    button { "Set status" }
                }
            }
        }
    }
}

fn comment(comment: &Comment, aside: Markup) -> Markup {
    html! {
        article.comment {
            (avatar(&comment.author))
            div {
                header {
                    strong { (comment.author) } (aside)
                    @if comment.internal { (badge("internal")) }
                    @if comment.by_agent { span.badge.agent { "by an agent" } }
                }
                p { (comment.body) }
            }
        }
    }
}

fn token_field(csrf_token: &str) -> Markup {
    html! { input type="hidden" name="csrf_token" value=(csrf_token); }
}

fn avatar(name: &str) -> Markup {
    html! { span.avatar aria-hidden="true" { (name.chars().next().unwrap_or(' ')) } }
}

fn badge(word: &str) -> Markup {
    html! { span class={ "badge " (word) } { (word) } }
}

fn minute(timestamp: &str) -> &str {
    timestamp.rsplit_once(':').map_or(timestamp, |(minute, _)| minute)
}
