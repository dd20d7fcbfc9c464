//! The messages of `onnx.proto` that the export writes, with only the fields that it sets.

use prost::{Enumeration, Message};

#[derive(Clone, Message)]
pub(super) struct Model {
    #[prost(int64, tag = "1")]
    pub(super) ir_version: i64,
    #[prost(string, tag = "2")]
    pub(super) producer_name: String,
    #[prost(string, tag = "3")]
    pub(super) producer_version: String,
    #[prost(message, required, tag = "7")]
    pub(super) graph: Graph,
    #[prost(message, repeated, tag = "8")]
    pub(super) opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = "14")]
    pub(super) metadata_props: Vec<Property>,
}

#[derive(Clone, Message)]
pub(super) struct Property {
    #[prost(string, tag = "1")]
    pub(super) key: String,
    #[prost(string, tag = "2")]
    pub(super) value: String,
}

#[derive(Clone, Message)]
pub(super) struct OperatorSet {
    #[prost(string, required, tag = "1")]
    pub(super) domain: String,
    #[prost(int64, tag = "2")]
    pub(super) version: i64,
}

#[derive(Clone, Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub(super) node: Vec<Node>,
    #[prost(string, tag = "2")]
    pub(super) name: String,
    #[prost(message, repeated, tag = "5")]
    pub(super) initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub(super) input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub(super) output: Vec<ValueInfo>,
}

#[derive(Clone, Message)]
pub(super) struct Node {
    #[prost(string, repeated, tag = "1")]
    pub(super) input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub(super) output: Vec<String>,
    #[prost(string, tag = "3")]
    pub(super) name: String,
    #[prost(string, tag = "4")]
    pub(super) op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub(super) attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub(super) domain: String,
}

/// A setting of a node.
#[derive(Clone, Message)]
pub(crate) struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, optional, tag = "3")]
    i: Option<i64>,
    #[prost(message, optional, tag = "5")]
    t: Option<Tensor>,
    #[prost(int64, repeated, tag = "8")]
    ints: Vec<i64>,
    #[prost(string, repeated, tag = "9")]
    strings: Vec<String>,
    #[prost(int32, tag = "20")]
    kind: i32,
}

impl Attribute {
    const INT: i32 = 2;
    const TENSOR: i32 = 4;
    const INTS: i32 = 7;
    const STRINGS: i32 = 8;

    fn new(name: &str, kind: i32) -> Self {
        Self { name: name.to_owned(), kind, ..Self::default() }
    }

    pub(crate) fn int(name: &str, value: i64) -> Self {
        Self { i: Some(value), ..Self::new(name, Self::INT) }
    }

    pub(crate) fn tensor(name: &str, value: Tensor) -> Self {
        Self { t: Some(value), ..Self::new(name, Self::TENSOR) }
    }

    pub(crate) fn ints(name: &str, ints: Vec<i64>) -> Self {
        Self { ints, ..Self::new(name, Self::INTS) }
    }

    pub(crate) fn strings(name: &str, values: impl IntoIterator<Item: ToString>) -> Self {
        let strings = values.into_iter().map(|value| value.to_string()).collect();
        Self { strings, ..Self::new(name, Self::STRINGS) }
    }
}

/// The type of a tensor's elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Enumeration)]
#[repr(i32)]
pub(crate) enum Element {
    Byte = 2,
    Index = 7,
    String = 8,
    Double = 11,
}

/// Constant values. Each constructor gives them one axis.
#[derive(Clone, Message)]
pub(crate) struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(int32, repeated, tag = "5")]
    int32_data: Vec<i32>,
    #[prost(string, repeated, tag = "6")]
    string_data: Vec<String>,
    #[prost(int64, repeated, tag = "7")]
    int64_data: Vec<i64>,
    #[prost(string, tag = "8")]
    pub(super) name: String,
    #[prost(double, repeated, tag = "10")]
    double_data: Vec<f64>,
}

impl Tensor {
    fn new(element: Element, len: usize) -> Self {
        Self { dims: vec![len as i64], data_type: element.into(), ..Self::default() }
    }

    pub(crate) fn doubles(values: impl IntoIterator<Item = f64>) -> Self {
        let double_data: Vec<f64> = values.into_iter().collect();
        let empty = Self::new(Element::Double, double_data.len());
        Self { double_data, ..empty }
    }

    pub(crate) fn indices(values: impl IntoIterator<Item = usize>) -> Self {
        let int64_data: Vec<i64> = values.into_iter().map(|value| value as i64).collect();
        let empty = Self::new(Element::Index, int64_data.len());
        Self { int64_data, ..empty }
    }

    pub(crate) fn bytes(values: &[u8]) -> Self {
        let int32_data = values.iter().map(|&value| value.into()).collect();
        Self { int32_data, ..Self::new(Element::Byte, values.len()) }
    }

    pub(crate) fn strings(values: &[String]) -> Self {
        Self { string_data: values.to_vec(), ..Self::new(Element::String, values.len()) }
    }

    /// The same values as a row-major matrix.
    pub(crate) fn in_rows_of(self, width: usize) -> Self {
        Self { dims: vec![self.dims[0] / width as i64, width as i64], ..self }
    }
}

#[derive(Clone, Message)]
pub(super) struct ValueInfo {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, required, tag = "2")]
    kind: Type,
}

impl ValueInfo {
    pub(super) fn new(name: String, element: Element, shape: &[Dimension]) -> Self {
        let tensor = TensorType { elem_type: element.into(), shape: Shape { dim: shape.to_vec() } };
        Self { name, kind: Type { tensor } }
    }
}

#[derive(Clone, Message)]
struct Type {
    #[prost(message, required, tag = "1")]
    tensor: TensorType,
}

#[derive(Clone, Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, required, tag = "2")]
    shape: Shape,
}

#[derive(Clone, Message)]
struct Shape {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Dimension>,
}

/// The length of an axis of an input or output.
#[derive(Clone, Message)]
pub(crate) struct Dimension {
    #[prost(int64, optional, tag = "1")]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    dim_param: Option<String>,
}

impl Dimension {
    /// The number of rows, which each call chooses.
    pub(crate) fn rows() -> Self {
        Self { dim_value: None, dim_param: Some("rows".to_owned()) }
    }

    pub(crate) fn fixed(len: usize) -> Self {
        Self { dim_value: Some(len as i64), dim_param: None }
    }
}
