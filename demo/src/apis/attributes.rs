//! The attributes of system object types, and their groups.

use serde_json::{Value, json};

use crate::call::Call;
use crate::collection::Collection;
use crate::constants::SITE_ID;
use crate::json::{items, lists, text};
use crate::reply::{Answer, Reply};
use crate::resource::Resource;
use crate::route::{Api, special, standard};
use crate::seed::{ATTRIBUTE_DEFINITIONS, ATTRIBUTE_GROUPS, CONTENT_ASSETS, PRODUCTS, SYSTEM_OBJECT_TYPES};

const WRITE_SCOPE: &str = "sfcc.object-definitions.rw";
const VALUE_TYPES: &str = "string int double text html date image boolean money quantity datetime email password \
    set_of_string set_of_int set_of_double enum_of_string enum_of_int";

const OBJECT_TYPE: Collection = Collection::of(&SYSTEM_OBJECT_TYPES);
const DEFINITION: Collection = Collection {
    required: "id",
    read_only: "effectiveId system queryable readOnly requiresEncoding setValueType valueDefinitions \
        regularExpression fieldLength fieldHeight minLength minValue maxValue scale",
    maps: "displayName description unit",
    defaults: r#"{"system": false, "mandatory": false, "localizable": false, "siteSpecific": false,
        "searchable": false, "visible": false}"#,
    before_save: complete_definition,
    show: Some(shorten_in_lists),
    ..Collection::of(&ATTRIBUTE_DEFINITIONS)
};
const GROUP: Collection = Collection {
    read_only: "internal attributeDefinitions attributeDefinitionsCount",
    maps: "displayName description",
    defaults: r#"{"internal": false}"#,
    before_save: |call, _, group| {
        // Replacing a group empties it.
        if call.request.method == "PUT" {
            group["attributeDefinitions"] = json!([]);
        }
        Ok(())
    },
    show: Some(show_group),
    ..Collection::of(&ATTRIBUTE_GROUPS)
};

#[rustfmt::skip]
pub const API: Api = Api {
    id: "dx/object-definitions/v1",
    description: "The attributes of products, orders and other system objects, and their groups.",
    scopes: "sfcc.object-definitions sfcc.object-definitions.rw",
    operations: &[
        standard("getSystemObjectTypes", "GET /system/object-types?select limit offset", &OBJECT_TYPE),
        standard("searchSystemObjectTypes", "POST /system/object-types-search", &OBJECT_TYPE),
        standard("getSystemObjectType", "GET /system/object-types/{objectType}", &OBJECT_TYPE),
        standard("getAttributeDefinitions",
            "GET /system/object-types/{objectType}/attribute-definitions?select limit offset", &DEFINITION),
        standard("searchAttributeDefinitionForSystemObject",
            "POST /system/object-types/{objectType}/attribute-definition-search", &DEFINITION)
            .scopes(WRITE_SCOPE),
        standard("getAttributeDefinition",
            "GET /system/object-types/{objectType}/attribute-definitions/{id}?select expand", &DEFINITION),
        standard("createOrReplaceAttributeDefinition",
            "PUT /system/object-types/{objectType}/attribute-definitions/{id}", &DEFINITION),
        standard("updateAttributeDefinition",
            "PATCH /system/object-types/{objectType}/attribute-definitions/{id}", &DEFINITION),
        special("deleteAttributeDefinition",
            "DELETE /system/object-types/{objectType}/attribute-definitions/{id}", delete_definition),
        standard("getAttributeGroups",
            "GET /system/object-types/{objectType}/attribute-groups?select expand limit offset", &GROUP),
        standard("searchAttributeGroupsForSystemObject",
            "POST /system/object-types/{objectType}/attribute-group-search", &GROUP).scopes(WRITE_SCOPE),
        standard("getAttributeGroup",
            "GET /system/object-types/{objectType}/attribute-groups/{id}?select expand", &GROUP),
        standard("createOrReplaceAttributeGroup",
            "PUT /system/object-types/{objectType}/attribute-groups/{id}", &GROUP),
        standard("updateAttributeGroup", "PATCH /system/object-types/{objectType}/attribute-groups/{id}",
            &GROUP),
        standard("deleteAttributeGroup", "DELETE /system/object-types/{objectType}/attribute-groups/{id}",
            &GROUP),
        special("assignAttributeDefinitionToGroup",
            "PUT /system/object-types/{objectType}/attribute-groups/{groupId}/attribute-definitions/{defId}",
            change_group),
        special("unassignAttributeDefinitionFromGroup",
            "DELETE /system/object-types/{objectType}/attribute-groups/{groupId}/attribute-definitions/{defId}",
            change_group),
    ],
};

fn complete_definition(call: &mut Call, definition: &Resource, after: &mut Value) -> Answer<()> {
    match definition.find(call) {
        Some(before) if after.get("valueType").is_some_and(|it| *it != before["valueType"]) => {
            return Err(Reply::bad_request("An attribute's 'valueType' cannot change."));
        }
        Some(before) => after["valueType"] = before["valueType"].clone(),
        None if lists(VALUE_TYPES, text(&after["valueType"])) => {
            after["effectiveId"] = format!("c_{}", definition.id).into()
        }
        None => {
            return Err(Reply::bad_request(&format!(
                "A new attribute needs a 'valueType' among: {VALUE_TYPES}."
            )));
        }
    }
    Ok(())
}

/// A list gives only ids, unless it has a `select` such as `(**)`.
fn shorten_in_lists(call: &mut Call, document: &mut Value) {
    if call.request.method == "GET" && call.params.len() == 1 && call.query("select").is_none() {
        *document = json!({"id": document["id"]});
    }
}

fn show_group(call: &mut Call, group: &mut Value) {
    let members =
        group.as_object_mut().and_then(|it| it.shift_remove("attributeDefinitions")).unwrap_or_default();
    group["attributeDefinitionsCount"] = items(&members).len().into();
    shorten_in_lists(call, group);
    if call.query("expand").is_some_and(|it| it.contains("definition")) {
        let object_type = call.param(0);
        let table = call.store.table(&ATTRIBUTE_DEFINITIONS, &object_type);
        let definitions: Vec<_> =
            items(&members).iter().filter_map(|it| table.get(text(&it["id"]))).collect();
        group["attributeDefinitions"] = json!(definitions);
    }
}

/// A PUT adds the attribute to the group, and a DELETE takes it out.
fn change_group(call: &mut Call) -> Answer {
    let (group, id) = (Resource::of(call, &ATTRIBUTE_GROUPS)?, call.param(2));
    Resource::new(&ATTRIBUTE_DEFINITIONS, &group.owner, &id).read(call)?;
    set_member(call, &group, &id, call.request.method == "PUT").map(|()| Reply::empty(204))
}

fn set_member(call: &mut Call, group: &Resource, id: &str, is_member: bool) -> Answer<()> {
    let mut members = items(&group.read(call)?["attributeDefinitions"]).to_vec();
    members.retain(|member| member["id"] != id);
    members.extend(is_member.then(|| json!({"id": id})));
    members.sort_by_key(Value::to_string);
    group.set_derived(call, json!({"attributeDefinitions": members}));
    Ok(())
}

/// Takes the attribute out of its groups, and erases its values from products or content assets.
fn delete_definition(call: &mut Call) -> Answer {
    let definition = Resource::of(call, &ATTRIBUTE_DEFINITIONS)?;
    if definition.read(call)?["system"] == true {
        return Err(Reply::bad_request("A built-in attribute cannot be deleted."));
    }
    for group in call.store.table(&ATTRIBUTE_GROUPS, &definition.owner).ids() {
        set_member(call, &Resource::new(&ATTRIBUTE_GROUPS, &definition.owner, group), &definition.id, false)?;
    }
    let field = format!("c_{}", definition.id);
    let (kind, owner) = match definition.owner.as_str() {
        "Product" => (&PRODUCTS, ""),
        "Content" => (&CONTENT_ASSETS, SITE_ID),
        _ => return definition.delete(call),
    };
    let holders: Vec<_> = call.store.table(kind, owner).all().filter(|it| it.get(&field).is_some()).collect();
    for holder in holders {
        Resource::new(kind, owner, text(&holder["id"])).set_derived(call, json!({&field: null}));
    }
    definition.delete(call)
}
