//! Reading a formula in the notation of Wilkinson and Rogers (1973), as R and statsmodels do.
//!
//! ```text
//! sum         = product (("+" | "-") product)*
//! product     = interaction (("*" | "/") interaction)*
//! interaction = power (":" power)*
//! power       = atom ("^" number)?
//! atom        = "0" | "1" | "." | "(" sum ")" | name | function "(" arithmetic ")"
//! ```

use fitwright_core::view::{Expression, NamedFunction, Operator};
use fitwright_core::{Error, Result};

use super::tokens::{Span, Token, error_at, tokenize};

/// The most tokens in a formula, and in one variable's arithmetic. They bound every recursion.
const MAX_TOKENS: usize = 20_000;
const MAX_ARITHMETIC_TOKENS: usize = 64;
const MAX_DEPTH: usize = 32;
/// The most columns of one spline.
const MAX_SPLINE_COLUMNS: usize = 50;

/// Something that terms are made of. Its expression numbers columns as [`Parsed::columns`] does.
#[derive(Debug, Clone)]
pub(super) struct Variable {
    /// As it was written.
    pub(super) name: String,
    pub(super) span: Span,
    pub(super) expression: Expression,
    pub(super) kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A number, or a column that is a category already.
    Plain,
    /// A column whose values are levels, even if they are numbers.
    Category,
    /// A natural cubic spline with this many columns.
    Spline(usize),
}

/// The right side of a formula, before its products are multiplied out.
#[derive(Debug, Clone)]
pub(super) enum Node {
    Variable(Variable),
    /// `.`, which is every column.
    All,
    /// Each part, with whether it is added or removed.
    Sum(Vec<(bool, Node)>),
    /// Each part after the first with `*`, `/` or `:`, which says how it joins those before.
    Product(Box<Node>, Vec<(char, Node)>),
    /// All interactions of up to this many terms.
    Power(Box<Node>, usize),
}

impl Node {
    /// This node and all below it.
    pub(super) fn descendants(&self) -> Vec<&Self> {
        let children: Vec<&Self> = match self {
            Self::Variable(_) | Self::All => Vec::new(),
            Self::Sum(parts) => parts.iter().map(|(_, part)| part).collect(),
            Self::Product(first, others) => {
                others.iter().map(|(_, part)| part).chain([&**first]).collect()
            }
            Self::Power(base, _) => vec![base],
        };
        children.into_iter().flat_map(Self::descendants).chain([self]).collect()
    }

    /// The variables that are written in it.
    pub(super) fn variables(&self) -> Vec<&Variable> {
        let nodes = self.descendants().into_iter();
        nodes
            .filter_map(
                |node| if let Self::Variable(variable) = node { Some(variable) } else { None },
            )
            .collect()
    }
}

#[derive(Debug, Clone)]
pub(super) struct Parsed {
    pub(super) text: String,
    /// The columns that are named, each with the place where it first is.
    pub(super) columns: Vec<(String, Span)>,
    pub(super) target: Option<(usize, Option<NamedFunction>)>,
    /// Where the right side starts, which is after any `~`.
    pub(super) right_start: usize,
    pub(super) right: Node,
    pub(super) has_intercept: bool,
    /// The column of `offset(x)`, and that of `offset(log(x))`.
    pub(super) offset: Option<usize>,
    pub(super) exposure: Option<usize>,
    /// Where those are written.
    pub(super) offset_spans: Vec<Span>,
}

pub(super) fn parse(text: &str) -> Result<Parsed> {
    let tokens = tokenize(text)?;
    if let Some((_, span)) = tokens.get(MAX_TOKENS) {
        return Err(error_at(
            text,
            span,
            format!("a formula has at most {MAX_TOKENS} parts; `.` stands for every column"),
        ));
    }
    let (right, columns) = (Node::Sum(Vec::new()), Vec::new());
    let parsed = Parsed {
        text: text.to_owned(),
        columns,
        target: None,
        right_start: 0,
        right,
        has_intercept: true,
        offset: None,
        exposure: None,
        offset_spans: Vec::new(),
    };
    let mut parser = Parser { tokens, next: 0, depth: 0, arithmetic_start: 0, parsed };
    if parser.tokens.iter().any(|(token, _)| *token == Token::Symbol('~')) {
        parser.target()?;
    }
    parser.parsed.right = parser.sum()?;
    match parser.peek() {
        Token::End => Ok(parser.parsed),
        Token::Symbol(')') => Err(parser.error("no bracket is open here")),
        _ => {
            Err(parser
                .error("expected `+`, `-`, `*` or `:`; put a name with spaces between backticks"))
        }
    }
}

struct Parser {
    tokens: Vec<(Token, Span)>,
    next: usize,
    /// The number of open brackets around terms.
    depth: usize,
    /// The token at which the present variable started.
    arithmetic_start: usize,
    parsed: Parsed,
}

fn function_called(name: &str) -> Option<NamedFunction> {
    Some(match name {
        "log" | "ln" => NamedFunction::Log,
        "log10" => NamedFunction::Log10,
        "log1p" => NamedFunction::Log1p,
        "sqrt" => NamedFunction::Sqrt,
        "asinh" | "arcsinh" => NamedFunction::Asinh,
        _ => return None,
    })
}

fn combine(operator: Operator, a: Expression, b: Expression) -> Expression {
    Expression::Arithmetic(operator, Box::new([a, b]))
}

impl Parser {
    fn peek(&self) -> &Token {
        &self.tokens[self.next].0
    }

    fn error(&self, problem: impl AsRef<str>) -> Error {
        error_at(&self.parsed.text, &self.tokens[self.next].1, problem)
    }

    /// The text from the token `first` to the last one taken.
    fn span_from(&self, first: usize) -> Span {
        self.tokens[first].1.start..self.tokens[self.next - 1].1.end
    }

    fn error_from(&self, first: usize, problem: &str) -> Error {
        error_at(&self.parsed.text, &self.span_from(first), problem)
    }

    /// Takes the next token if it is one of these symbols.
    fn take(&mut self, symbols: &str) -> Option<char> {
        let &Token::Symbol(symbol) = self.peek() else { return None };
        symbols.contains(symbol).then(|| {
            self.next += 1;
            symbol
        })
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        self.take(symbol).map(drop).ok_or_else(|| self.error(format!("expected `{symbol}`")))
    }

    /// The function that is called here, without NumPy's prefix.
    fn call(&self) -> Option<&str> {
        match &self.tokens[self.next..] {
            [(Token::Name(name), _), (Token::Symbol('('), _), ..] => {
                Some(name.strip_prefix("np.").unwrap_or(name))
            }
            _ => None,
        }
    }

    fn whole_number(&mut self, what: &str, most: usize) -> Result<usize> {
        match *self.peek() {
            Token::Number(number)
                if number.fract() == 0.0 && (1.0..=most as f64).contains(&number) =>
            {
                self.next += 1;
                Ok(number as usize)
            }
            _ => Err(self.error(format!("expected {what}, a whole number from 1 to {most}"))),
        }
    }

    fn target(&mut self) -> Result<()> {
        if *self.peek() == Token::Symbol('~') {
            return Err(self.error("the target comes before the `~`"));
        }
        self.parsed.target = Some(match self.arithmetic()? {
            Expression::Column(column) => (column, None),
            Expression::Function(function, inner) if matches!(*inner, Expression::Column(_)) => {
                (0, Some(function))
            }
            _ => {
                return Err(self.error_from(
                    0,
                    "the target is a column, or its log, log10, log1p, sqrt or asinh",
                ));
            }
        });
        self.expect("~")?;
        self.parsed.right_start = self.tokens[self.next - 1].1.end;
        Ok(())
    }

    fn sum(&mut self) -> Result<Node> {
        let (mut parts, mut is_added) = (Vec::new(), self.take("-+") != Some('-'));
        loop {
            match *self.peek() {
                Token::Number(number @ (0.0 | 1.0)) => {
                    self.parsed.has_intercept = (number == 1.0) == is_added;
                    self.next += 1;
                }
                _ if is_added && self.call() == Some("offset") => self.offset()?,
                _ => parts
                    .push((is_added, self.joined("*/", |parser| parser.joined(":", Self::power))?)),
            }
            match self.take("+-") {
                Some(sign) => is_added = sign == '+',
                None => return Ok(Node::Sum(parts)),
            }
        }
    }

    fn offset(&mut self) -> Result<()> {
        let first = self.next;
        let (slot, column) = match self.argument()? {
            Expression::Column(column) => (&mut self.parsed.offset, column),
            Expression::Function(NamedFunction::Log, inner)
                if matches!(*inner, Expression::Column(_)) =>
            {
                (&mut self.parsed.exposure, inner.columns()[0])
            }
            _ => return Err(self.error_from(first, "an offset is a column, or the log of one")),
        };
        if slot.replace(column).is_some() {
            return Err(self.error_from(first, "there is an offset of this kind already"));
        }
        self.expect(")")?;
        self.parsed.offset_spans.push(self.span_from(first));
        Ok(())
    }

    /// One `part`, or several with any of these symbols between them.
    fn joined(&mut self, symbols: &str, part: fn(&mut Self) -> Result<Node>) -> Result<Node> {
        let (first, mut others) = (part(self)?, Vec::new());
        while let Some(symbol) = self.take(symbols) {
            others.push((symbol, part(self)?));
        }
        Ok(if others.is_empty() { first } else { Node::Product(Box::new(first), others) })
    }

    fn power(&mut self) -> Result<Node> {
        let (first, atom) = (self.next, self.atom()?);
        if self.take("^").is_none() {
            return Ok(atom);
        }
        match atom {
            // R would read `x^2` as `x` and say nothing. Nobody who writes it means that.
            Node::Variable(Variable { expression, kind: Kind::Plain, .. }) => {
                let power = combine(Operator::Power, expression, self.signed()?);
                Ok(self.variable(first, power, Kind::Plain))
            }
            terms => Ok(Node::Power(
                Box::new(terms),
                self.whole_number("the order of the interactions", 10)?,
            )),
        }
    }

    fn variable(&self, first: usize, expression: Expression, kind: Kind) -> Node {
        let span = self.span_from(first);
        let name = match (&expression, kind) {
            (&Expression::Column(column), Kind::Plain | Kind::Category) => {
                self.parsed.columns[column].0.clone()
            }
            _ => self.parsed.text[span.clone()].to_owned(),
        };
        Node::Variable(Variable { name, span, expression, kind })
    }

    fn atom(&mut self) -> Result<Node> {
        let first = self.next;
        self.arithmetic_start = first;
        if self.take(".").is_some() {
            return Ok(Node::All);
        }
        if *self.peek() == Token::Symbol('(') {
            if self.depth == MAX_DEPTH {
                return Err(self.error(format!("brackets go at most {MAX_DEPTH} deep")));
            }
            (self.next, self.depth) = (self.next + 1, self.depth + 1);
            let inner = self.sum()?;
            self.depth -= 1;
            return self.expect(")").map(|()| inner);
        }
        let (expression, kind) = match (self.call(), self.peek()) {
            (Some("C" | "factor" | "as.factor"), _) => {
                let column @ Expression::Column(_) = self.argument()? else {
                    return Err(self.error_from(first + 2, "a category is one column"));
                };
                if *self.peek() == Token::Symbol(',') {
                    return Err(self.error("a category takes only its column; choose a level with the option `reference`"));
                }
                self.expect(")")?;
                (column, Kind::Category)
            }
            (Some("spline" | "ns"), _) => {
                let expression = self.argument()?;
                self.take(",").ok_or_else(|| {
                    self.error("expected the number of columns, as in `spline(age, 5)`")
                })?;
                if *self.peek() == Token::Name("df".to_owned()) {
                    self.next += 1;
                    self.expect("=")?;
                }
                let count = self.whole_number("the number of columns", MAX_SPLINE_COLUMNS)?;
                self.expect(")")?;
                (expression, Kind::Spline(count))
            }
            (_, Token::Name(_)) => (self.operand()?, Kind::Plain),
            (_, Token::Number(_)) => {
                return Err(self.error("a number is no term; arithmetic goes inside `I(..)`"));
            }
            _ => return Err(self.error("expected a column")),
        };
        if expression.columns().is_empty() {
            return Err(self.error_from(first, "this term has no column in it"));
        }
        Ok(self.variable(first, expression, kind))
    }

    /// The first argument of the function that is called here.
    fn argument(&mut self) -> Result<Expression> {
        self.arithmetic_start = self.next;
        self.next += 2;
        self.arithmetic()
    }

    fn arithmetic(&mut self) -> Result<Expression> {
        let mut sum = self.factors()?;
        while let Some(sign) = self.take("+-") {
            sum = combine(
                if sign == '+' { Operator::Add } else { Operator::Subtract },
                sum,
                self.factors()?,
            );
        }
        Ok(sum)
    }

    fn factors(&mut self) -> Result<Expression> {
        let mut product = self.signed()?;
        while let Some(sign) = self.take("*/") {
            product = combine(
                if sign == '*' { Operator::Multiply } else { Operator::Divide },
                product,
                self.signed()?,
            );
        }
        Ok(product)
    }

    fn signed(&mut self) -> Result<Expression> {
        if self.next - self.arithmetic_start > MAX_ARITHMETIC_TOKENS {
            return Err(self.error(format!(
                "one term's arithmetic has at most {MAX_ARITHMETIC_TOKENS} parts"
            )));
        }
        if self.take("-").is_some() {
            return Ok(combine(Operator::Subtract, Expression::Number(0.0), self.signed()?));
        }
        let base = self.operand()?;
        Ok(match self.take("^") {
            Some(_) => combine(Operator::Power, base, self.signed()?),
            None => base,
        })
    }

    fn operand(&mut self) -> Result<Expression> {
        if let Some(name) = self.call() {
            let (function, is_exp) = (function_called(name), name == "exp");
            if function.is_none() && !["exp", "I", "Q"].contains(&name) {
                return Err(self.error(format!(
                    "there is no function `{name}` here; there are log, log10, log1p, sqrt, asinh, \
                     exp and I, and as whole terms C, spline and offset"
                )));
            }
            self.next += 2;
            let inner = Box::new(self.arithmetic()?);
            self.expect(")")?;
            return Ok(match function {
                Some(function) => Expression::Function(function, inner),
                None if is_exp => Expression::Exp(inner),
                None => *inner,
            });
        }
        let (token, span) = self.tokens[self.next].clone();
        let operand = match token {
            Token::Number(number) => Expression::Number(number),
            Token::Name(name) => {
                let columns = &mut self.parsed.columns;
                let position =
                    columns.iter().position(|(known, _)| *known == name).unwrap_or(columns.len());
                columns.extend((position == columns.len()).then_some((name, span)));
                Expression::Column(position)
            }
            Token::Symbol('(') => {
                self.next += 1;
                let inner = self.arithmetic()?;
                return self.expect(")").map(|()| inner);
            }
            _ => return Err(self.error("expected a column or a number")),
        };
        self.next += 1;
        Ok(operand)
    }
}
