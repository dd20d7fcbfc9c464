//! Building an ONNX graph, node by node.

mod proto;
mod value;

use std::cell::RefCell;
use std::collections::HashSet;

use fitwright_core::{Result, ensure};
use prost::Message;
pub(crate) use proto::{Attribute, Dimension, Element, Tensor};
pub(crate) use value::Value;

const ML_DOMAIN: &str = "ai.onnx.ml";
/// The versions of ONNX 1.16, the first whose trees have double outputs and sets of categories.
const IR_VERSION: i64 = 10;
const OPERATOR_SETS: [(&str, i64); 2] = [("", 21), (ML_DOMAIN, 5)];

/// A graph that grows through shared references, so that [`Value`]s can be written as formulas.
pub(crate) struct Graph {
    proto: RefCell<proto::Graph>,
    /// The name of each value.
    names: RefCell<Vec<String>>,
    taken: RefCell<HashSet<String>>,
}

impl Graph {
    pub(crate) fn new() -> Self {
        Self {
            proto: proto::Graph { name: "model".to_owned(), ..Default::default() }.into(),
            names: RefCell::default(),
            // To ONNX, an empty name is an input that was left out.
            taken: HashSet::from([String::new()]).into(),
        }
    }

    pub(crate) fn input(&self, name: &str, element: Element, shape: &[Dimension]) -> Value<'_> {
        let value = self.named(name.to_owned());
        self.proto.borrow_mut().input.push(proto::ValueInfo::new(self.name(value), element, shape));
        value
    }

    pub(crate) fn output(&self, name: &str, of: Value<'_>, element: Element, shape: &[Dimension]) {
        let value = self.named(name.to_owned());
        self.push("", "Identity", &[of], Vec::new(), value);
        let info = proto::ValueInfo::new(self.name(value), element, shape);
        self.proto.borrow_mut().output.push(info);
    }

    pub(crate) fn constant(&self, mut tensor: Tensor) -> Value<'_> {
        let value = self.numbered("constant");
        tensor.name = self.name(value);
        self.proto.borrow_mut().initializer.push(tensor);
        value
    }

    /// The result of a standard operator.
    pub(crate) fn node(
        &self,
        operator: &str,
        inputs: &[Value<'_>],
        attributes: impl Into<Vec<Attribute>>,
    ) -> Value<'_> {
        let output = self.numbered(operator);
        self.push("", operator, inputs, attributes.into(), output);
        output
    }

    /// The result of a machine-learning operator.
    pub(crate) fn ml_node(
        &self,
        operator: &str,
        input: Value<'_>,
        attributes: impl Into<Vec<Attribute>>,
    ) -> Value<'_> {
        let output = self.numbered(operator);
        self.push(ML_DOMAIN, operator, &[input], attributes.into(), output);
        output
    }

    /// Matrices with the same rows, as one.
    pub(crate) fn side_by_side(&self, parts: &[Value<'_>]) -> Value<'_> {
        self.node("Concat", parts, [Attribute::int("axis", 1)])
    }

    /// The bytes of the model file, with one entry of metadata.
    pub(crate) fn encode(self, key: &str, value: String) -> Result<Vec<u8>> {
        let import =
            |(domain, version): (&str, i64)| proto::OperatorSet { domain: domain.into(), version };
        let model = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "fitwright".to_owned(),
            producer_version: env!("CARGO_PKG_VERSION").to_owned(),
            graph: self.proto.into_inner(),
            opset_import: OPERATOR_SETS.map(import).into(),
            metadata_props: vec![proto::Property { key: key.to_owned(), value }],
        };
        let size = model.encoded_len();
        ensure!(i32::try_from(size).is_ok(), TooLarge, "{size} bytes pass the limit of 2 GiB");
        Ok(model.encode_to_vec())
    }

    /// Adds a node, named as its output is.
    fn push(
        &self,
        domain: &str,
        operator: &str,
        inputs: &[Value<'_>],
        attribute: Vec<Attribute>,
        output: Value<'_>,
    ) {
        self.proto.borrow_mut().node.push(proto::Node {
            input: inputs.iter().map(|&input| self.name(input)).collect(),
            output: vec![self.name(output)],
            name: self.name(output),
            op_type: operator.to_owned(),
            attribute,
            domain: domain.to_owned(),
        });
    }

    /// A new value. Underscores are added to a name that is taken.
    fn named(&self, mut name: String) -> Value<'_> {
        while !self.taken.borrow_mut().insert(name.clone()) {
            name.push('_');
        }
        let mut names = self.names.borrow_mut();
        names.push(name);
        Value { graph: self, id: names.len() - 1 }
    }

    fn numbered(&self, stem: &str) -> Value<'_> {
        let number = self.names.borrow().len();
        self.named(format!("{stem}_{number}"))
    }

    fn name(&self, value: Value<'_>) -> String {
        self.names.borrow()[value.id].clone()
    }
}
