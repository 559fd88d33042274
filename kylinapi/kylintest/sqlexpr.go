package kylintest

import "strings"

type nodeKind int

const (
	literalNode nodeKind = iota
	nameNode             // as written: path
	columnNode           // once bound: text is ALIAS.COLUMN
	operatorNode
	callNode
	aggregateNode
	subqueryNode
)

// node is an expression. Only AND, OR and comparisons have precedence.
type node struct {
	kind     nodeKind
	text     string
	path     []string
	args     []*node
	distinct bool
	typed    bool   // a literal such as DATE '...'
	filtered bool   // an aggregate with a FILTER, which Kylin drops
	argument [2]int // where a call's first argument is in the SQL
	sub      *selection
}

var (
	aggregates = words("SUM COUNT MIN MAX AVG APPROX_COUNT_DISTINCT PERCENTILE PERCENTILE_APPROX")
	constants  = words("NULL TRUE FALSE CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP CURRENT_USER")
	unitFirst  = words("EXTRACT TIMESTAMPADD TIMESTAMPDIFF")
)

func operator(text string, args ...*node) *node {
	return &node{kind: operatorNode, text: text, args: args}
}

func (n *node) isStar() bool { return n.kind == nameNode && n.path[len(n.path)-1] == "*" }

// walk visits n and, wherever visit returns true, what is below it.
func (n *node) walk(visit func(*node) bool) {
	if n != nil && visit(n) {
		for _, arg := range n.args {
			arg.walk(visit)
		}
	}
}

// conjuncts splits a condition at its ANDs.
func (n *node) conjuncts() (parts []*node) {
	n.walk(func(n *node) bool {
		isAnd := n.kind == operatorNode && n.text == "AND"
		if !isAnd {
			parts = append(parts, n)
		}
		return isAnd
	})
	return parts
}

func (n *node) String() string {
	if n.kind == literalNode || n.kind == columnNode {
		return n.text
	}
	args := make([]string, len(n.args))
	for i, arg := range n.args {
		args[i] = arg.String()
	}
	if n.kind == operatorNode && len(args) > 1 {
		return "(" + strings.Join(args, " "+n.text+" ") + ")"
	}
	return n.text + "(" + strings.Join(args, ", ") + ")"
}

func (p *parser) expressions() (list []*node) {
	for more := true; more; more = p.take(",") {
		list = append(list, p.expression())
	}
	return list
}

func (p *parser) expression() *node {
	return p.chain(func() *node { return p.chain(p.comparison, "AND") }, "OR")
}

func (p *parser) arithmetic() *node { return p.chain(p.product, "+", "-", "||") }

func (p *parser) product() *node { return p.chain(p.operand, "*", "/", "%") }

func (p *parser) chain(operand func() *node, operators ...string) *node {
	left := operand()
	for op := p.takeAny(operators...); op != ""; op = p.takeAny(operators...) {
		left = operator(op, left, operand())
	}
	return left
}

func (p *parser) comparison() *node {
	left := p.arithmetic()
	for {
		negated := p.take("NOT")
		switch op := p.takeAny("=", "<>", "!=", "<", "<=", ">", ">=", "LIKE", "ILIKE", "ESCAPE", "IN", "BETWEEN", "IS"); op {
		case "":
			if negated {
				p.unexpected()
			}
			return left
		case "BETWEEN":
			low := p.arithmetic()
			p.expect("AND")
			left = operator(op, left, low, p.arithmetic())
		case "IS":
			negated = p.take("NOT")
			p.take("DISTINCT", "FROM")
			fallthrough
		default:
			left = operator(op, left, p.arithmetic())
		}
		if negated {
			left = operator("NOT", left)
		}
	}
}

func (p *parser) operand() *node {
	defer p.descend()()
	t, keyword := p.peek(0), p.keyword(0)
	switch {
	case t.kind == stringToken:
		return &node{text: "'" + p.next().text + "'"}
	case t.kind == numberToken || keyword == "?" || constants[keyword] && p.keyword(1) != "(":
		return &node{text: p.next().text}
	case p.take("*"):
		return &node{kind: nameNode, path: []string{"*"}}
	case p.takeAny("-", "+", "NOT", "EXISTS") != "":
		return operator(keyword, p.operand())
	case p.atSubquery():
		return &node{kind: subqueryNode, sub: p.subquery()}
	case p.take("("):
		return p.parenthesised()
	case p.take("{"): // a JDBC escape, such as {fn ...} or {d '...'}
		escape := p.next().text
		inner := p.expression()
		inner.typed = escape != "FN"
		p.expect("}")
		return inner
	case p.take("CASE"):
		return p.caseArms()
	case p.take("INTERVAL"):
		amount := p.operand()
		return operator("INTERVAL", amount, &node{text: p.name()})
	case t.kind == wordToken && p.peek(1).kind == stringToken && !reserved[keyword]: // DATE '...'
		p.next()
		typed := p.operand()
		typed.typed = dateTypes[keyword]
		return typed
	case p.keyword(1) == "(" && (p.atName() || keyword == "LEFT" || keyword == "RIGHT"):
		return p.call()
	}
	return &node{kind: nameNode, path: p.path()}
}

func (p *parser) parenthesised() *node {
	if p.take(")") {
		return operator(",")
	}
	list := p.expressions()
	p.expect(")")
	if len(list) == 1 {
		return list[0]
	}
	return operator(",", list...)
}

func (p *parser) caseArms() *node {
	n := &node{kind: callNode, text: "CASE"}
	p.take("WHEN")
	for more := true; more; more = p.takeAny("WHEN", "THEN", "ELSE") != "" {
		n.args = append(n.args, p.expression())
	}
	p.expect("END")
	return n
}

func (p *parser) call() *node {
	n := &node{kind: callNode, text: p.next().text}
	p.expect("(")
	n.distinct = p.takeAny("DISTINCT", "ALL", "BOTH", "LEADING", "TRAILING") == "DISTINCT"
	if unitFirst[n.text] {
		n.args = append(n.args, &node{text: p.next().text})
		p.takeAny(",", "FROM")
	}
	for more := p.keyword(0) != ")"; more; more = p.takeAny(",", "FROM", "FOR") != "" {
		before := p.tokens
		if n.args = append(n.args, p.expression()); len(n.args) == 1 {
			n.argument = [2]int{before[0].from, before[len(before)-len(p.tokens)-1].to}
		}
	}
	if p.takeAny("AS", "TO") != "" || n.text == "CONVERT" && len(n.args) > 1 {
		p.typeName(n)
	}
	p.expect(")")
	if n.filtered = p.take("FILTER", "(", "WHERE"); n.filtered {
		p.expression()
		p.expect(")")
	}
	if p.take("OVER", "(") {
		p.window(n)
	} else if aggregates[n.text] {
		if len(n.args) == 0 {
			rejectSQL("Invalid number of arguments to function '%s'", n.text)
		}
		n.kind = aggregateNode
	}
	return n
}

// typeName reads the end of CAST(x AS DECIMAL(9, 2)), FLOOR(x TO DAY) or CONVERT(x, SQL_DATE).
func (p *parser) typeName(n *node) {
	if last := len(n.args) - 1; n.text == "CONVERT" && last > 0 {
		n.args[last] = &node{text: strings.Join(n.args[last].path, ".")}
	}
	for p.atName() {
		n.args = append(n.args, &node{text: p.name()})
	}
	if p.take("(") {
		p.parenthesised()
	}
}

func (p *parser) window(n *node) {
	if p.take("PARTITION", "BY") {
		n.args = append(n.args, p.expressions()...)
	}
	if p.take("ORDER", "BY") {
		n.args = append(n.args, p.ordering()...)
	}
	for !p.take(")") { // the frame names no column
		p.next()
	}
}
