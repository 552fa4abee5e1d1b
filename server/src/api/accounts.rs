//! Users and tokens.

use roundtable_ontology::Name;
use roundtable_runtime::{Role, Store, Token, User};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paging::All;
use crate::problem::Problem;
use crate::table::{Body, Call, Created, Done, Json};

pub(crate) async fn users(call: Call, _: ()) -> Result<Json<All<User>>, Problem> {
    Ok(Json(All { items: call.state.store(Store::users).await? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewUser {
    name: Name,
    role: Role,
    /// From 12 to 256 characters.
    password: String,
}

pub(crate) async fn add_user(call: Call, Body(user): Body<NewUser>) -> Result<Created<User>, Problem> {
    let by = call.name()?;
    call.state
        .store_hashing(move |store| store.add_user(&by, &user.name, user.role, &user.password))
        .await
        .map(Created)
}

pub(crate) async fn remove_user(call: Call, _: ()) -> Result<Done, Problem> {
    let (by, name) = (call.name()?, call.subject()?);
    call.state.store(move |store| store.remove_user(&by, &name)).await.map(|()| Done)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewPassword {
    /// From 12 to 256 characters.
    password: String,
}

pub(crate) async fn set_password(call: Call, Body(body): Body<NewPassword>) -> Result<Done, Problem> {
    let (by, name) = (call.name()?, call.subject()?);
    call.state.store_hashing(move |store| store.set_password(&by, &name, &body.password)).await.map(|()| Done)
}

pub(crate) async fn tokens(call: Call, _: ()) -> Result<Json<All<Token>>, Problem> {
    Ok(Json(All { items: call.state.store(Store::tokens).await? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewToken {
    /// Who uses it. An agent reports under this name.
    name: Name,
    role: Role,
}

/// A token that has just been made.
#[derive(Serialize, JsonSchema)]
pub(crate) struct IssuedToken {
    #[serde(flatten)]
    about: Token,
    /// The secret. It cannot be shown again.
    token: String,
}

pub(crate) async fn create_token(
    call: Call,
    Body(body): Body<NewToken>,
) -> Result<Created<IssuedToken>, Problem> {
    let by = call.name()?;
    let (about, secret) =
        call.state.store(move |store| store.create_token(&by, &body.name, body.role)).await?;
    Ok(Created(IssuedToken { about, token: secret.expose().to_owned() }))
}

pub(crate) async fn revoke_token(call: Call, _: ()) -> Result<Done, Problem> {
    let by = call.name()?;
    let id = call
        .subject()?
        .parse()
        .map_err(|_| Problem::not_found("a token's id is a number, as the list shows it"))?;
    call.state.store(move |store| store.revoke_token(&by, id)).await.map(|()| Done)
}
