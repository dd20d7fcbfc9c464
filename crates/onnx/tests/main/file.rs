//! Reads back the fields of `onnx.proto` that the tests look at.

use fitwright_core::prelude::*;
use fitwright_onnx::ToOnnx;
use prost::Message;

pub(crate) fn graph_of(model: &impl Predict) -> Result<Graph> {
    Ok(Model::decode(&model.to_onnx()?[..]).map_err(Error::other)?.graph)
}

#[derive(Message)]
struct Model {
    #[prost(message, required, tag = "7")]
    graph: Graph,
}

#[derive(Message)]
pub(crate) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub(crate) nodes: Vec<Node>,
    #[prost(message, repeated, tag = "5")]
    pub(crate) constants: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub(crate) inputs: Vec<Named>,
    #[prost(message, repeated, tag = "12")]
    pub(crate) outputs: Vec<Named>,
}

impl Graph {
    /// The attribute with this name, of the first node that has one.
    pub(crate) fn attribute(&self, name: &str) -> &Attribute {
        let mut all = self.nodes.iter().flat_map(|node| &node.attributes);
        all.find(|attribute| attribute.name == name).expect("the attribute is in the graph")
    }
}

#[derive(Message)]
pub(crate) struct Named {
    #[prost(string, tag = "1")]
    pub(crate) name: String,
}

#[derive(Message)]
pub(crate) struct Node {
    #[prost(string, repeated, tag = "1")]
    pub(crate) inputs: Vec<String>,
    #[prost(string, tag = "2")]
    pub(crate) output: String,
    #[prost(message, repeated, tag = "5")]
    attributes: Vec<Attribute>,
}

#[derive(Message)]
pub(crate) struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, required, tag = "5")]
    pub(crate) tensor: Tensor,
    #[prost(int64, repeated, tag = "8")]
    pub(crate) ints: Vec<i64>,
    #[prost(string, repeated, tag = "9")]
    pub(crate) strings: Vec<String>,
}

#[derive(Message)]
pub(crate) struct Tensor {
    #[prost(string, repeated, tag = "6")]
    pub(crate) strings: Vec<String>,
    #[prost(string, tag = "8")]
    pub(crate) name: String,
    #[prost(double, repeated, tag = "10")]
    pub(crate) doubles: Vec<f64>,
}
