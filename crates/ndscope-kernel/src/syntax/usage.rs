//! Works out what is done with each object that an expression names.

use super::{Kind, Node, Root, Use, Variable};

pub fn mark(node: &mut Node, wanted: Use, variables: &mut [Variable]) {
    let inner = node.parent_object().map(|(parent, is_pointer)| (parent.id, is_pointer));
    let is_object =
        inner.is_some() || matches!(node.kind, Kind::Variable(_) | Kind::Text | Kind::Literal);
    if is_object && node.kind != Kind::Parentheses {
        node.usage = if wanted == Use::Read && node.ty.is_array() { Use::Address } else { wanted };
        if let (Use::Address, Root::Variable(id)) = (node.usage, node.root()) {
            variables[id].is_address_taken = true;
        }
    }
    for (at, child) in node.children.iter_mut().enumerate() {
        let wanted = match &node.kind {
            Kind::Parentheses => wanted,
            _ if inner == Some((child.id, false)) => Use::None,
            Kind::Assign(operator) if at == 0 && &**operator == "=" => Use::Write,
            Kind::Assign(_) | Kind::Step if at == 0 => Use::Update,
            Kind::AddressOf => Use::Address,
            // A string may be an array's initialiser here.
            Kind::List | Kind::Other if child.bare().kind == Kind::Text => Use::None,
            Kind::Declare(_) if node.ty.is_array() => Use::None,
            // Its operands may be outputs.
            Kind::Assembly if child.variable().is_some() => Use::Update,
            Kind::Assembly => Use::None,
            _ => Use::Read,
        };
        mark(child, wanted, variables);
    }
}
