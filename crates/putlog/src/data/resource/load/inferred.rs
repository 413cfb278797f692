//! The associations that follow from the catalog.

use super::{Draft, Loader};
use crate::{
    data::{
        catalog::names,
        resource::{Collection, ColumnId, Hop, Link, Polymorphic, Resource, ResourceId, Shape},
    },
    tool::Limit,
};

const ASSOCIATED_LIMIT: Limit = Limit::Of(3);

impl Loader<'_> {
    pub(super) fn infer_belongs_tos(&mut self, draft: &Draft<'_>) {
        let references = &draft.inferred.references;
        for reference in references {
            let Some(target) = self.resource_of(reference.target) else { continue };
            let hop = self.belongs_to(
                draft.id,
                ColumnId::all(&reference.columns),
                target,
                ColumnId::all(&reference.references),
            );
            let stem = |&at: &usize| {
                let name = &draft.inferred.columns[at];
                name.strip_suffix("_id").filter(|stem| !stem.is_empty()).unwrap_or(name).to_owned()
            };
            let by_columns = reference.columns.iter().map(stem).collect::<Vec<_>>().join("_");
            let by_target = self.resources[target].singular.clone();
            let is_only = references.iter().filter(|other| other.target == reference.target).count() == 1;
            let mut candidates = match reference.columns.len() {
                1 if by_columns == "id" => vec![by_target],
                1 => vec![by_columns],
                _ if is_only => vec![by_target, by_columns],
                _ => vec![by_columns],
            };
            candidates.push(format!("{}_record", candidates[0]));
            self.add_link(
                draft,
                &candidates,
                Shape::BelongsTo(Hop {
                    is_enforced: reference.is_enforced && hop.is_to_one && !draft.table.has_heirs,
                    ..hop
                }),
            );
        }
        for pair in &draft.inferred.pairs {
            let stem = draft.inferred.columns[pair.id_column].trim_end_matches("_id");
            let link = Polymorphic {
                type_column: pair.type_column.into(),
                id_column: pair.id_column.into(),
                targets: Vec::new(),
            };
            self.resources[draft.id].columns[link.id_column].identifies();
            self.add_link(draft, &[stem.to_owned(), format!("{stem}_record")], Shape::Polymorphic(link));
        }
    }

    /// The other side of each belongs-to that points at this resource's table.
    pub(super) fn infer_collections(&mut self, draft: &Draft<'_>) {
        let own = &self.resources[draft.id];
        let mut children: Vec<&Resource> = self.resources.iter().collect();
        children.sort_by_key(|child| child.table);
        let (mut direct, mut through) = (Vec::new(), Vec::new());
        for child in children {
            let belongs_tos = || {
                child
                    .links
                    .iter()
                    .filter_map(|link| if let Shape::BelongsTo(hop) = &link.shape { Some((link, hop)) } else { None })
            };
            let pointing_here: Vec<_> =
                belongs_tos().filter(|(_, hop)| self.resources[hop.target].table == own.table).collect();
            for &(link, hop) in &pointing_here {
                let back = self.reverse(child.id, hop.near.clone(), hop.far.clone());
                if child.is_listed {
                    let plain = if back.is_to_one { &child.singular } else { &child.name };
                    let candidates = [plain.clone(), format!("{}_{plain}", link.name)];
                    let shape =
                        if back.is_to_one { Shape::HasOne(back.clone()) } else { self.many(vec![back.clone()], false) };
                    direct.push((candidates[usize::from(pointing_here.len() > 1)..].to_vec(), shape));
                }
                let Some((far_link, far_hop)) = belongs_tos().find(|(other, _)| other.name != link.name) else {
                    continue;
                };
                if self.inferred[child.table].is_junction {
                    let far = &self.resources[far_hop.target];
                    let name = if far.table == own.table { names::plural(&far_link.name) } else { far.name.clone() };
                    let is_distinct = self.catalog.tables[child.table]
                        .is_unique(&ColumnId::places(&[&hop.near[..], &far_hop.near].concat()));
                    let by_junction = format!("{}_{name}", child.singular);
                    through.push((vec![name, by_junction], self.many(vec![back, far_hop.clone()], !is_distinct)));
                }
            }
        }
        for (candidates, shape) in direct.into_iter().chain(through) {
            self.add_link(draft, &candidates, shape);
        }
    }

    /// An inferred many-to-many passes through the association to its junction, and so takes on that one's rules.
    pub(super) fn rule_many_to_manys(&mut self, draft: &Draft<'_>) {
        let links = &mut self.resources[draft.id].links;
        for id in links.keys().collect::<Vec<_>>() {
            let [way, _] = links[id].hops() else { continue };
            let is_way = |link: &&Link| matches!(link.hops(), [hop] if hop.target == way.target && hop.far == way.far);
            let rules: Vec<_> =
                links.iter().filter(is_way).map(|link| (link.access.clone(), link.visible_when.clone())).collect();
            for (access, visible_when) in rules {
                links[id].access = access.and(&links[id].access);
                links[id].visible_when.extend(visible_when);
            }
        }
    }

    /// The resource that stands for a table in associations: the one named after it, or else the first.
    fn resource_of(&self, table: usize) -> Option<ResourceId> {
        let on_table = self.resources.iter().filter(|resource| resource.table == table && resource.is_listed);
        on_table.min_by_key(|resource| resource.name != self.inferred[table].name).map(|resource| resource.id)
    }

    fn add_link(&mut self, draft: &Draft<'_>, candidates: &[String], shape: Shape) {
        let resource = &mut self.resources[draft.id];
        let mut link = Link::new(String::new(), shape);
        // A belongs-to may share the name of its own column, as `reports_to` does.
        let own = link.own_columns();
        let is_taken = |name: &str| {
            resource.link_named(name).is_some() || resource.column_named(name).is_some_and(|at| own != [at])
        };
        link.name = names::first_free(candidates, 55, is_taken);
        resource.links.push(link);
    }

    /// The join from a foreign key of `holder` to its target.
    pub(super) fn belongs_to(
        &mut self,
        holder: ResourceId,
        near: Vec<ColumnId>,
        target: ResourceId,
        far: Vec<ColumnId>,
    ) -> Hop {
        near.iter().for_each(|&at| self.resources[holder].columns[at].identifies());
        Hop { is_belongs_to: true, ..self.reverse(target, far, near) }
    }

    /// The join to the rows of `target` whose `far` columns match.
    pub(super) fn reverse(&self, target: ResourceId, far: Vec<ColumnId>, near: Vec<ColumnId>) -> Hop {
        let resource = &self.resources[target];
        let table = &self.catalog.tables[resource.table];
        let holds_key = resource.has_distinct_key && resource.key.iter().all(|at| far.contains(at));
        let places = ColumnId::places(&far);
        let (is_to_one, is_indexed) = (holds_key || table.is_unique(&places), table.is_indexed(&places));
        Hop { target, near, far, far_type: None, is_belongs_to: false, is_to_one, is_enforced: false, is_indexed }
    }

    pub(super) fn many(&self, hops: Vec<Hop>, can_repeat: bool) -> Shape {
        let defaults = self.settings.defaults;
        let limit = defaults.associated_limit.unwrap_or(ASSOCIATED_LIMIT);
        Shape::Many(Collection { hops, can_repeat, limit, is_counted: defaults.associated_number.unwrap_or(true) })
    }
}
